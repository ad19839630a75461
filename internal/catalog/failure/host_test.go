package failure

import "testing"

func TestFaultsOfAHost(t *testing.T) {
	for message, want := range map[string]string{
		"blk_update_request: I/O error, dev sda, sector 2048 op 0x1:(WRITE)":        "an I/O error",
		"Buffer I/O error on dev dm-0, logical block 7, lost async page write":      "an I/O error",
		"I/O error, dev sr0, sector 0 op 0x0:(READ)":                                "",
		"nvme nvme0: I/O tag 5 (1005) opcode 0x1 (I/O Cmd) QID 2 timeout, aborting": "a disk that timed out",
		"sd 2:0:0:0: [sda] tag#12 timing out command, waited 180s":                  "a disk that timed out",
		"INFO: task etcd:812 blocked for more than 120 seconds.":                    "a hung task",
		"EXT4-fs (vda1): Remounting filesystem read-only":                           "a file system that went read-only",
		"e1000e 0000:00:1f.6 eno1: NIC Link is Down":                                "a link that went down",
		"mlx5_core 0000:3b:00.0 ens1f0: Link down":                                  "a link that went down",
		"cni0: port 3(veth12ab) entered disabled state":                             "",
		"PM: suspend entry (s2idle)":                                                "a suspend",
		"[talos] adjusting time (jump) by 41.2s via 10.0.0.1":                       "a step of the clock",
	} {
		if got := OfHost(message); got != want || IsOfHost(got) != (want != "") {
			t.Errorf("%q is %q, want %q", message, got, want)
		}
	}
}
