package blocks

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/hashicorp/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/shape"
)

// A container's secrets are part of its environment in AWS, and no part of it in state.

const (
	// SecretsArgument is the write-only argument, and the next its version.
	SecretsArgument = "secret_environment_wo"
	secretsVersion  = "secret_environment_wo_version"
)

// EnvironmentFields declare a container's variables, the secret ones too.
func EnvironmentFields() shape.Fields {
	return shape.Fields{
		shape.Map("environment", "Environment variables for the container. Null values are left out.").Entries(shape.EntryLimits{
			Most: mostVariables, KeyLength: longestVariable, ValueLength: longestVariable, Key: environmentKey, Characters: keyRule,
		}),
		shape.String(SecretsArgument, "More variables, as a JSON object of strings, that stay out of plans and state. Anyone who may "+
			"describe the model or component in AWS can still read them. It needs Terraform or OpenTofu 1.11.").WriteOnly(),
		shape.Int(secretsVersion, "Stands for `"+SecretsArgument+"`, which Terraform cannot compare: change it to roll out new values.").
			AtLeast(1).Unmapped(),
	}
}

// SecretRules checks one container, and returns its whole environment as far as that is known.
func SecretRules(r *shape.Report, c shape.Value) map[string]string {
	text, version, plain := c.Get(SecretsArgument), c.Get(secretsVersion), c.Get("environment").StringMap()
	if _, taken := plain[secretenv.Marker]; taken {
		r.Fail(c.Get("environment"), "has the key %s, which is the provider's own", secretenv.Marker)
	}
	switch {
	case text.IsSet() && version.IsUnset():
		r.Fail(version, "must be set with %s", SecretsArgument)
	case text.IsUnset() && version.IsSet():
		r.FailBeside(text, version, "must be set with %s, in each apply", secretsVersion)
	}
	if !text.IsSet() {
		return plain
	}
	secrets, err := secretenv.Parse(text.Str())
	if err == nil {
		err = checkSecrets(secrets, c.Get("environment").Entries())
	}
	if err != nil {
		r.FailBeside(text, version, "%s", err)
		return plain
	}
	return secretenv.With(plain, version.Int(), secrets)
}

// checkSecrets names a key only if environment has it too: what is no valid key may be a secret in the wrong place.
func checkSecrets(secrets map[string]string, plain map[string]shape.Value) error {
	for _, key := range slices.Sorted(maps.Keys(secrets)) {
		_, inBoth := plain[key]
		switch {
		case inBoth:
			return fmt.Errorf("has the key %s, and so does environment. Keep one", key)
		case !environmentKey.MatchString(key) || key == secretenv.Marker:
			return fmt.Errorf("has a key that is not allowed: %s", keyRule)
		case utf8.RuneCountInString(secrets[key]) > longestVariable:
			return fmt.Errorf("has a value of more than %d characters", longestVariable)
		}
	}
	if n := len(secrets) + len(plain); n >= mostVariables {
		return fmt.Errorf("and environment come to %d variables, and there is room for %d", n, mostVariables-1)
	}
	if len(secretenv.With(nil, math.MaxInt32, secrets)[secretenv.Marker]) > longestVariable {
		return errors.New("has keys that come to more than 1,000 characters")
	}
	return nil
}

// WithSecrets moves the secrets of each container into its environment, for the mapper to find there.
// In a plan or in state, which have none, it adds only their version.
func WithSecrets(fields shape.Fields, v shape.Value) (_ shape.Value, failure error) {
	merged := fields.EditHolders(v, secretsVersion, func(c shape.Value) shape.Value {
		text, version, environment := c.Get(SecretsArgument), c.Get(secretsVersion), c.Get("environment")
		if !version.IsSet() || !environment.IsWhollyKnown() {
			return c
		}
		var secrets map[string]string
		if text.IsSet() {
			var err error
			secrets, err = secretenv.Parse(text.Str())
			if err != nil {
				failure = fmt.Errorf("%s %w", text.Address(), err)
			}
		}
		return c.With("environment", shape.MapVal(secretenv.With(environment.StringMap(), version.Int(), secrets)))
	})
	return merged, failure
}

// WithoutSecrets is the reverse, for what has just been read from AWS.
func WithoutSecrets(fields shape.Fields, v shape.Value) shape.Value {
	return fields.EditHolders(v, secretsVersion, func(c shape.Value) shape.Value {
		plain, version, _ := secretenv.Split(c.Get("environment").StringMap())
		if version == 0 {
			return c.With(secretsVersion, cty.NullVal(cty.Number))
		}
		environment := shape.MapVal(plain)
		if len(plain) == 0 {
			environment = cty.NullVal(environment.Type())
		}
		return c.With("environment", environment).With(secretsVersion, cty.NumberIntVal(int64(version)))
	})
}

// KnowsSecrets reports whether some container has write-only values, and none of those is unknown.
func KnowsSecrets(fields shape.Fields, v shape.Value) bool {
	has, knows := false, true
	fields.EditHolders(v, secretsVersion, func(c shape.Value) shape.Value {
		text := c.Get(SecretsArgument)
		has, knows = has || text.IsSet(), knows && (c.Get(secretsVersion).IsUnset() || text.IsSet())
		return c
	})
	return has && knows
}

// WithoutVariables takes some out of each container's environment. It also says how many containers had each.
func WithoutVariables(fields shape.Fields, v shape.Value, picks func(key, value string) bool) (shape.Value, map[string]int) {
	taken := map[string]int{}
	return fields.EditHolders(v, secretsVersion, func(c shape.Value) shape.Value {
		environment := c.Get("environment").StringMap()
		had := len(environment)
		for key, value := range environment {
			if picks(key, value) {
				taken[key]++
				delete(environment, key)
			}
		}
		switch len(environment) {
		case had:
			return c
		case 0:
			return c.With("environment", cty.NullVal(c.Get("environment").Raw().Type()))
		}
		return c.With("environment", shape.MapVal(environment))
	}), taken
}

// Lacking returns the keys that fewer containers of a configuration mention than should. One that is not known yet may have any.
func Lacking(fields shape.Fields, config shape.Value, wanted map[string]int) (keys []string) {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		containers, mentions := 0, 0
		fields.EditHolders(config, secretsVersion, func(c shape.Value) shape.Value {
			text, environment := c.Get(SecretsArgument), c.Get("environment")
			secrets, _ := secretenv.Parse(text.Str()) // SecretRules reports what is wrong with it
			_, isSecret := secrets[key]
			isPlain := !environment.IsNull() && !environment.IsUnknown() && environment.Raw().HasIndex(cty.StringVal(key)).True()
			if isSecret || isPlain || environment.IsUnknown() || (!text.IsSet() && !c.Get(secretsVersion).IsUnset()) {
				mentions++
			}
			containers++
			return c
		})
		if mentions < min(wanted[key], containers) {
			keys = append(keys, key)
		}
	}
	return keys
}
