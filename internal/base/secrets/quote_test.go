package secrets

import "testing"

func TestQuoteHidesSecretsInEveryFormThatLogsHave(t *testing.T) {
	for text, want := range map[string]string{
		`URI="/exec?command=mysql&command=-pX&tty=true" a`:  `URI="/exec?command=REDACTED&command=REDACTED&tty=true" a`,
		`/exec?stdin=true\u0026command=-pX\u0026tty=true`:   `/exec?stdin=true\u0026command=REDACTED\u0026tty=true`,
		`err="Get \"https://a/exec?command=-pX\": EOF"`:     `err="Get \"https://a/exec?command=REDACTED\": EOF"`,
		`/proxy?to=%2Fexec%3Fcommand%3D-pX`:                 `/proxy?to=%2Fexec%3Fcommand%3DREDACTED`,
		`"ExecSync failed" cmd=["sh","-c","a[1] -pX"] id=7`: `"ExecSync failed" cmd=REDACTED id=7`,
		`PodExecOptions{Command:[mysql -pX],}`:              `PodExecOptions{Command:REDACTED,}`,
		`{"command":["mysql","-pX`:                          `{"command":REDACTED`,
		`command="mysql -pX" exit=1`:                        `command=REDACTED exit=1`,
		`err="command=\"mysql -pX\" failed"`:                `err="command=REDACTED failed"`,
		`Post "https://hook/a?access_token=X": timeout`:     `Post "https://hook/a?access_token=REDACTED": timeout`,
		`Authorization: Bearer abcdefghijklmnop.qrs`:        `Authorization: Bearer REDACTED`,
		`dial postgres://kine:X@db:5432/k3s`:                `dial postgres://kine:REDACTED@db:5432/k3s`,
		`[invalid bearer token, token has expired]`:         `[invalid bearer token, token has expired]`,
		`command failed: user a@b.example`:                  `command failed: user a@b.example`,
	} {
		if got := Quote(text); got != want {
			t.Errorf("Quote(%s) = %s, want %s", text, got, want)
		}
	}
}
