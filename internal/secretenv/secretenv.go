// Package secretenv tells the write-only variables of a container's environment from the rest.
//
// One more variable, Marker, names them. It goes wherever the environment goes, so a copy, a candidate and
// a later read all know which they are, with no tag and no permission.
package secretenv

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Marker holds the version, a colon, and the secret keys with commas. It is written to AWS, so it must never change.
const Marker = "TERRAFORM_SECRET_ENVIRONMENT"

// Parse reads a JSON object of strings. Its errors quote nothing of the text.
func Parse(text string) (map[string]string, error) {
	var members map[string]*string
	if json.Unmarshal([]byte(text), &members) != nil || members == nil {
		return nil, errors.New("must be a JSON object of strings, such as jsonencode({ HF_TOKEN = var.token })")
	}
	secrets := map[string]string{}
	for key, value := range members {
		if value == nil {
			return nil, errors.New("has a null in it: each value must be a string")
		}
		secrets[key] = *value
	}
	return secrets, nil
}

// With returns an environment with secrets in it. Where they are not known, as in a plan, the version alone stands for them.
func With(environment map[string]string, version int, secrets map[string]string) map[string]string {
	all := map[string]string{Marker: strconv.Itoa(version) + ":" + strings.Join(slices.Sorted(maps.Keys(secrets)), ",")}
	maps.Copy(all, environment)
	maps.Copy(all, secrets)
	return all
}

// Split is the reverse of With. The version is 0 if there are no secrets.
func Split(environment map[string]string) (plain map[string]string, version int, secrets map[string]string) {
	number, keys, marked := strings.Cut(environment[Marker], ":")
	version, err := strconv.Atoi(number)
	if !marked || err != nil {
		return environment, 0, nil
	}
	plain, secrets = maps.Clone(environment), map[string]string{}
	for key := range strings.SplitSeq(keys, ",") {
		if value, ok := environment[key]; ok {
			secrets[key] = value
		}
		delete(plain, key)
	}
	delete(plain, Marker)
	return plain, version, secrets
}

// Public returns what may be compared and hashed: of the secrets, only their version.
func Public(environment map[string]string) map[string]string {
	plain, version, _ := Split(environment)
	if version == 0 {
		return environment
	}
	return With(plain, version, nil)
}
