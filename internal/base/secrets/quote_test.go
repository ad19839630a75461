package secrets

import (
	"strings"
	"testing"
)

func TestQuoteHidesSecretsInEveryFormThatLogsHave(t *testing.T) {
	for text, want := range map[string]string{
		`URI="/exec?command=mysql&command=-pX&tty=true" a`:                      `URI="/exec?command=REDACTED&command=REDACTED&tty=true" a`,
		`/exec?stdin=true\u0026command=-pX\u0026tty=true`:                       `/exec?stdin=true\u0026command=REDACTED\u0026tty=true`,
		`err="Get \"https://a/exec?command=-pX\": EOF"`:                         `err="Get \"https://a/exec?command=REDACTED\": EOF"`,
		`/proxy?to=%2Fexec%3Fcommand%3D-pX`:                                     `/proxy?to=%2Fexec%3Fcommand%3DREDACTED`,
		`"ExecSync failed" cmd=["sh","-c","a[1] -pX"] id=7`:                     `"ExecSync failed" cmd=REDACTED id=7`,
		`PodExecOptions{Command:[mysql -pX],}`:                                  `PodExecOptions{Command:REDACTED,}`,
		`{"command":["mysql","-pX`:                                              `{"command":REDACTED`,
		`command="mysql -pX" exit=1`:                                            `command=REDACTED exit=1`,
		`err="command=\"mysql -pX\" failed"`:                                    `err="command=REDACTED failed"`,
		`Post "https://hook/a?access_token=X": timeout`:                         `Post "https://hook/a?access_token=REDACTED": timeout`,
		`Authorization: Bearer abcdefghijklmnop.qrs`:                            `Authorization: REDACTED`,
		`dial postgres://kine:X@db:5432/k3s`:                                    `dial postgres://kine:REDACTED@db:5432/k3s`,
		`[invalid bearer token, token has expired]`:                             `[invalid bearer token, token has expired]`,
		`command failed: user a@b.example`:                                      `command failed: user a@b.example`,
		`{"password":"X","token":"X","user":"a"}`:                               `{"password":REDACTED,"token":REDACTED,"user":"a"}`,
		`err="bad {\"apiKey\": \"X Y\"} here"`:                                  `err="bad {\"apiKey\": REDACTED} here"`,
		`{'db_passwd': 'X Y'}`:                                                  `{'db_passwd': REDACTED}`,
		`login failed with password: X for a`:                                   `login failed with password: REDACTED for a`,
		`PASSWORD = X`:                                                          `PASSWORD = REDACTED`,
		`/v?api_key=X&client_secret=X&a=b`:                                      `/v?api_key=REDACTED&client_secret=REDACTED&a=b`,
		`Authorization: Basic WDpZ`:                                             `Authorization: REDACTED`,
		`run --db-password X -v`:                                                `run --db-password REDACTED -v`,
		`bad eyJhbGciOiJSUzI1NiJ9.eyJzdWIi.c2ln here`:                           `bad REDACTED here`,
		`.stringData.a: expected string, got &value.valueUnstructured{Value:X}`: `.stringData.a: expected string, got &REDACTED`,
		`Invalid value: "map[data:map[a:X] kind:Secret]": timed out`:            `Invalid value: "map[data:map[REDACTED timed out`,
		`patch "{\"stringData\":{\"a\":\"X\"}}"`:                                `patch "{\"stringData\":{REDACTED`,
		`error found in #10 byte of ...|"a":"X"}|...`:                           `error found in #10 byte of ...|REDACTED`,
		`failed to get a token: context deadline exceeded`:                      `failed to get a token: context deadline exceeded`,
		`secrets "a" not found, in metadata: {}`:                                `secrets "a" not found, in metadata: {}`,
	} {
		if got := Quote(text); got != want {
			t.Errorf("Quote(%s) = %s, want %s", text, got, want)
		}
	}
}

func TestEveryNameOfASecretHidesItsValue(t *testing.T) {
	for _, word := range secretWords {
		for _, text := range []string{Quote("my_" + word + "=hunter2"), Quote(strings.ToUpper(word) + ": hunter2"), Field("my-"+word, "hunter2")} {
			if strings.Contains(text, "hunter2") {
				t.Errorf("%s: %s", word, text)
			}
		}
	}
}

func TestQuotingTwiceChangesNothing(t *testing.T) {
	once := Quote(`password: X, {"token":"X"}, got &{Value:X}: etcdserver: request timed out`)
	if twice := Quote(once); twice != once {
		t.Errorf("%s became %s", once, twice)
	}
}
