package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
)

func TestHide(t *testing.T) {
	var secrets Secrets
	secrets.Learn(map[string]string{
		"HF_TOKEN": "hf_abcdef", "HF_TOKEN_PART": "cdefgh", "PRIVATE_KEY": "line-one\nline-two", "USE_AUTH": "1", "AUTH_ON": "true",
		"DATABASES": "pg://app:sesame@db,pg://app:open%40up@replica", "WORKERS": "1000",
		"SOURCE":  "https://host/model?X-Amz-Signature=0a1b2c&size=large",
		"REPO":    "https://ghp_0123456789abcdef@host/repo",
		"OPTIONS": `{"db": {"password": "swordfish"}, "level": "debug"}`,
	})
	for line, want := range map[string]string{
		"\x1b[31mhf_abc\x1b[0mdef refused\r":       "*** refused",
		"hf_abcdefgh, hf_abcdef again":             "***, *** again",
		`got "line-one\nline-two"`:                 `got "***\n***"`,
		"USE_AUTH=1 in 1 s, WORKERS=1000":          "USE_AUTH=*** in 1 s, WORKERS=1000",
		`{'USE_AUTH': '1', "AUTH_ON": "true"}true`: `{'USE_AUTH': '***', "AUTH_ON": "***"}true`,
		"dial pg://app:sesame@db":                  "dial pg://app:***@db",
		"neither sesame nor open@up works":         "neither *** nor *** works",
		`redis:\/\/:unknown@cache`:                 `redis:\/\/:***@cache`,
		"GET ?X-Amz-Signature=0a1b2c&size=large":   "GET ?X-Amz-Signature=***&size=large",
		"clone as ghp_0123456789abcdef":            "clone as ***",
		"debug: swordfish":                         "debug: ***",
	} {
		if got := secrets.Hide(line); got != want {
			t.Errorf("%q is shown as %q, want %q", line, got, want)
		}
	}
}

func TestHideThePartsOfASecret(t *testing.T) {
	var secrets Secrets
	secrets.Learn(secretenv.With(map[string]string{"AUTH_HEADER": "Bearer plain-one"}, 1, map[string]string{
		"HEADER": "Bearer tok.en-1", "LOGIN": "deploy:hunter2", "FLAGS": "--region=eu-west-1 --code=s3cr3t",
		"SETTINGS": `{"client_id": "robot", "pin": 12, "keys": ["first/one", "second"], "motto": "a \"b\" c", "debug": true}`,
	}))
	for line, want := range map[string]string{
		"Bearer refused: tok.en-1, plain-one": "Bearer refused: ***, ***",
		"wrong password hunter2":              "wrong password ***",
		"s3cr3t is not a valid code":          "*** is not a valid code",
		"client_id robot is unknown":          "client_id *** is unknown",
		"tried first%2Fone and second":        "tried *** and ***",
		`the motto is a "b" c`:                "the motto is ***",
		"pin=12, and 12 is true":              "pin=***, and 12 is true",
	} {
		if got := secrets.Hide(line); got != want {
			t.Errorf("%q is shown as %q, want %q", line, got, want)
		}
	}
}

func spellings(secret string) []string {
	inJSON, _ := json.Marshal(secret)
	twice, _ := json.Marshal(string(inJSON))
	return []string{
		secret, string(inJSON), string(twice), strings.ReplaceAll(string(inJSON), "/", `\/`), strconv.QuoteToASCII(secret),
		url.QueryEscape(secret), url.PathEscape(secret), url.QueryEscape(url.QueryEscape(secret)), html.EscapeString(secret),
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
	}
}

func TestHideEverySpelling(t *testing.T) {
	for _, secret := range []string{`pa"ss\wo'rd`, "a/b+c=d&e f", "<gehéim>", "100%sure"} {
		var secrets Secrets
		secrets.Learn(map[string]string{"API_KEY": secret})
		for _, spelled := range spellings(secret) {
			if got := secrets.Hide(spelled); strings.Trim(got, `"\`) != mask {
				t.Errorf("%s is shown as %s", spelled, got)
			}
		}
	}
}

func FuzzHide(f *testing.F) {
	f.Add("hunter2", "\x1b]0;title\x07a\x00b\u202e\xff\tc\n")
	f.Fuzz(func(t *testing.T, secret, text string) {
		var secrets Secrets
		secrets.Learn(map[string]string{"TOKEN": secret})
		got := secrets.Hide(text + secret)
		if strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			t.Errorf("%q is shown as %q", text+secret, got)
		}
		plain := !strings.ContainsFunc(secret, func(r rune) bool { return r < '0' || r > 'z' })
		if plain && len(secret) >= shortest && !everyday.MatchString(secret) && strings.Contains(got, secret) {
			t.Errorf("%q is shown in %q", secret, got)
		}
	})
}

func TestCredentialsAreToldFromSettings(t *testing.T) {
	for variable, want := range map[string]bool{
		"HF_TOKEN=abc123def": true, "HUGGING_FACE_HUB_TOKEN=abc123def": true, "db_password=hunter2": true, "OPENAI_API_KEY=abc123def": true,
		"AWS_SECRET_ACCESS_KEY=abc/123": true, "DATABASE_URL=postgres://app:hunter2@db/app": true, `OPTIONS={"api_key": "abc123def"}`: true,
		"HUB=hf_abcdefghijklmnopqrstuvwxyz": true, "HEADER=Bearer abc123def": true, "TOKEN_2=abc123def": true,

		"MAX_TOKENS=4096": false, "MAX_TOTAL_TOKENS=1000000": false, "TOKENIZER_MODE=auto": false, "EOS_TOKEN=</s>": false,
		"USE_AUTH_TOKEN=true": false, "SECRET_NAME=prod/db": false, "DB_SECRET=arn:aws:secretsmanager:us-east-1:1:secret:db": false,
		"PARTITION_KEY=customer": false, "HF_MODEL_ID=org/model": false, "BYPASS=cache": false, "HF_TOKEN=": false,
		"GOOGLE_APPLICATION_CREDENTIALS=/opt/ml/key.json": false, "MODEL_URL=https://example.com/model": false,
	} {
		if key, value, _ := strings.Cut(variable, "="); IsCredential(key, value) != want {
			t.Errorf("%s: want %v", variable, want)
		}
	}
}
