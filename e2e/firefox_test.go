package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// firefox is driven over Marionette, its own protocol, whose keys and clicks are real input. Each message is its length, a colon, and JSON.
type firefox struct {
	*testing.T
	connection *bufio.ReadWriter
}

func openInFirefox(t *testing.T, file string) firefox {
	t.Helper()
	profile, address := t.TempDir(), freeAddress(t)
	// Under Marionette it switches off its updates and telemetry. The proxy, which is not there, stops the rest.
	writeFile(t, filepath.Join(profile, "user.js"), fmt.Sprintf(`user_pref("marionette.port", %s); user_pref("network.proxy.type", 1);
user_pref("network.proxy.socks", "127.0.0.1"); user_pref("network.proxy.socks_port", %s); user_pref("network.proxy.socks_remote_dns", true);
user_pref("network.proxy.failover_direct", false); user_pref("network.proxy.allow_bypass", false);`, portOf(address), portOf(freeAddress(t))))
	command := exec.CommandContext(t.Context(), "firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile)
	command.Env, command.SysProcAttr = []string{"HOME=" + profile}, &syscall.SysProcAttr{Setpgid: true}
	must(t, command.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // with its children, which write to the profile
		kill(command)
	})
	var connection net.Conn
	eventually(t, "Firefox", func() bool {
		var err error
		connection, err = new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil
	})
	must(t, connection.SetDeadline(time.Now().Add(patience)))
	f := firefox{t, bufio.NewReadWriter(bufio.NewReader(connection), bufio.NewWriter(connection))}
	f.receive() // its greeting
	f.send("WebDriver:NewSession", "{}")
	f.send("WebDriver:Navigate", `{"url": `+strconv.Quote("file://"+file)+"}")
	return f
}

func (f firefox) receive() []byte {
	var length int
	_, err := fmt.Fscanf(f.connection, "%d:", &length)
	must(f.T, err)
	message := make([]byte, length)
	_, err = io.ReadFull(f.connection, message)
	must(f.T, err)
	return message
}

// send returns the answer's value.
func (f firefox) send(command, parameters string) json.RawMessage {
	f.Helper()
	message := fmt.Sprintf("[0, 1, %q, %s]", command, parameters)
	fmt.Fprintf(f.connection, "%d:%s", len(message), message)
	must(f.T, f.connection.Flush())
	var answer [4]json.RawMessage
	if must(f.T, json.Unmarshal(f.receive(), &answer)); string(answer[2]) != "null" {
		f.Fatalf("%s: %s", command, answer[2])
	}
	var result struct{ Value json.RawMessage }
	must(f.T, json.Unmarshal(answer[3], &result))
	return result.Value
}

// on sends a command about the element that fits a selector, with some more parameters.
func (f firefox) on(selector, command, more string) string {
	f.Helper()
	var element struct {
		ID string `json:"element-6066-11e4-a52e-4f735466cecf"`
	}
	must(f.T, json.Unmarshal(f.send("WebDriver:FindElement", `{"using": "css selector", "value": `+strconv.Quote(selector)+"}"), &element))
	return string(f.send(command, `{"id": `+strconv.Quote(element.ID)+more+"}"))
}

func (f firefox) click(selector string) { f.on(selector, "WebDriver:ElementClick", "") }

func (f firefox) expect(selector, part string) {
	f.Helper()
	eventually(f.T, fmt.Sprintf("%q in %s", part, selector), func() bool { return strings.Contains(f.on(selector, "WebDriver:GetElementText", ""), part) })
}

func TestSearchZoomAndBackInFirefox(t *testing.T) {
	report := filepath.Join(t.TempDir(), "report.html")
	hindspan(t, "report", spantest.Recording("k1.29-etcd3.5"), "-o", report)
	f := openInFirefox(t, report)
	f.expect("#verdict", "slow request")
	whole := f.on("#requests-note", "WebDriver:GetElementText", "")

	const backspace = `\ue003`
	f.on("#search", "WebDriver:ElementSendKeys", `, "text": "leasex`+backspace+`s"`)
	f.expect("#requests-note", "with “leases”.")
	f.on("#timeline", "WebDriver:ElementSendKeys", `, "text": "+"`)
	f.expect("#requests-note", "in this period with “leases”.")
	f.click("#flame button:nth-child(2)")
	f.expect("#requests-note", "behind the frame")
	f.click("#requests tbody button")
	f.expect("#trace-note", "/leases/")

	for _, want := range []string{"behind the frame", "in this period with “leases”.", "traces with “leases”.", whole} {
		f.send("WebDriver:Back", "{}")
		f.expect("#requests-note", want)
	}
}
