package diagnosis_test

import (
	"regexp"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestAdviceThatDestroysDataComesAfterABackup(t *testing.T) {
	destroys := regexp.MustCompile(`(?i)\b(remove the member|empty folder|restore a|defragment one|compact,|delete its|renew it)`)
	backsUp := regexp.MustCompile(`(?i)(take a snapshot|back up)`)
	found := map[string]bool{}
	for _, path := range everyFixture() {
		for _, i := range judge(t, spantest.Convert(t, converter.Options{}, path)).Incidents {
			at := destroys.FindStringIndex(i.Next)
			if at == nil {
				continue
			}
			if found[string(i.Cause)] = true; !backsUp.MatchString(i.Next[:at[0]]) {
				t.Errorf("%s: no backup comes before %q in: %s", i.Cause, i.Next[at[0]:at[1]], i.Next)
			}
		}
	}
	if len(found) < 4 {
		t.Errorf("only these causes have such advice: %v", found)
	}
}
