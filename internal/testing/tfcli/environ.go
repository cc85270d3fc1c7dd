package tfcli

import (
	"os"
	"slices"
	"strings"
)

// Environ returns this process's environment without anything that could lead
// to a real account, plus dummy credentials for the service at endpointURL.
func Environ(endpointURL string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "TF_") || strings.HasSuffix(name, "_PROXY")
	})
	if endpointURL == "" {
		// Without an endpoint the SDK would call AWS. Nothing can listen on port 0.
		endpointURL = "http://127.0.0.1:0"
	}
	return append(env,
		"AWS_ACCESS_KEY_ID=test",
		"AWS_SECRET_ACCESS_KEY=dummy-secret-access-key",
		"AWS_REGION=us-east-1",
		"AWS_ENDPOINT_URL="+endpointURL,
		"AWS_CONFIG_FILE="+os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE="+os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true",
		"CHECKPOINT_DISABLE=1",
		"TF_IN_AUTOMATION=1",
	)
}
