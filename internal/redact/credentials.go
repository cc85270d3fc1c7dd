package redact

import "regexp"

var (
	// credentialKey is narrower than secretKey: to mask too much costs little, but an import has to keep MAX_TOKENS.
	credentialKey = regexp.MustCompile(`(?i)(token|secret|passw(or)?d|passphrase|credentials?|apikey|` +
		`(^|_)(pass|pwd|pat|auth|authorization|dsn)|` +
		`(^|_)(api|access|secret|private|license|licence|signing|encryption|account|subscription|app|auth|client)_key(_id)?|connection_string)` +
		`(_(\d+|value|json|b64|base64))?$`)
	// vocabulary are the special tokens of a language model.
	vocabulary = regexp.MustCompile(`(?i)(^|_)(bos|eos|pad|unk|sep|cls|mask|stop|start|end|image)_token$`)
	// setting is a value that is no credential whatever its key: a switch, a small number, or where a credential is kept.
	setting = regexp.MustCompile(`(?i)^(|true|false|yes|no|on|off|none|null|\d{1,5}|arn:.*|/(opt|etc|run|var|tmp|home)/\S*)$`)
	// issuedToken is one by its looks alone: those of Hugging Face, GitHub, OpenAI and AWS, a bearer token and a private key.
	issuedToken = regexp.MustCompile(`\b(hf_|gh[pousr]_|github_pat_|sk-)[\w-]{20,}|\bA[KS]IA[A-Z0-9]{16}\b|(?i:^bearer\s)|PRIVATE KEY-----`)
)

// IsCredential reports whether an environment variable is one, or holds one in a URL, a connection string or JSON.
func IsCredential(key, value string) bool {
	if isNamedCredential(key, value) || issuedToken.MatchString(value) || urlPassword.MatchString(value) || urlToken.MatchString(value) {
		return true
	}
	for _, m := range innerField.FindAllStringSubmatch(value, -1) {
		if isNamedCredential(m[1], fieldValue(m)) {
			return true
		}
	}
	return false
}

func isNamedCredential(key, value string) bool {
	return credentialKey.MatchString(key) && !vocabulary.MatchString(key) && !setting.MatchString(value)
}
