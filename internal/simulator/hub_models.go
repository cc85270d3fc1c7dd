package simulator

import (
	"regexp"
	"slices"
	"strings"
)

// hubModel is one version of a model in a hub.
type hubModel struct {
	id, version string
	// sizes are the instance types that it supports without "ml.", the default first. A made-up model has none here.
	sizes        string
	isGated      bool
	isDeprecated bool
}

// realModels has the versions and the instance types that AWS has published, the newest first. All else about them is made up.
var realModels = map[string][]struct{ versions, sizes string }{
	"huggingface-llm-mistral-7b-instruct": {
		{"3.12.0 3.11.0 3.10.1 3.10.0 3.9.0 3.8.0 3.7.0 3.6.0 3.5.1 3.5.0 3.4.0", "g5.12xlarge g5.2xlarge g5.4xlarge g5.8xlarge g5.24xlarge " +
			"g5.48xlarge g6.2xlarge g6.12xlarge p4d.24xlarge p4de.24xlarge p5.48xlarge"},
		{"3.2.0 3.1.0", "g5.12xlarge g5.2xlarge g5.4xlarge g5.8xlarge g5.16xlarge g5.24xlarge g5.48xlarge p4d.24xlarge"},
		{"3.0.0 2.1.0 2.0.0 1.0.0", "g5.2xlarge g5.4xlarge g5.8xlarge g5.16xlarge"},
	},
	"meta-textgeneration-llama-3-1-8b-instruct": {
		{"2.6.0 2.5.0 2.4.0 2.3.0", "g5.4xlarge g5.2xlarge g5.8xlarge g5.12xlarge g5.24xlarge g5.48xlarge g6.2xlarge g6.4xlarge g6.8xlarge " +
			"g6.12xlarge g6.24xlarge g6.48xlarge p4d.24xlarge p5.48xlarge"},
	},
}

// realID matches the IDs that JumpStart has. Nothing is made up for one of those.
var realID = regexp.MustCompile(
	`^(huggingface|meta|model|deepseek|openai|mistral|nvidia|pytorch|tensorflow|mxnet|xgboost|lightgbm|catboost)-`)

// newestMadeUpVersion ends the versions of a made-up model, which begin with 1.0.0.
const newestMadeUpVersion = "3.0.0"

// findHubModel takes "" for the newest version.
func findHubModel(id, version string) (hubModel, bool) {
	for _, release := range realModels[id] {
		versions := strings.Fields(release.versions)
		if i := slices.IndexFunc(versions, func(v string) bool { return version == "" || v == version }); i >= 0 {
			return hubModel{id: id, version: versions[i], sizes: release.sizes, isGated: strings.HasPrefix(id, "meta-")}, true
		}
	}
	if version == "" {
		version = newestMadeUpVersion
	}
	m := hubModel{id: id, version: version, isGated: strings.Contains(id, wordGated), isDeprecated: strings.HasPrefix(version, "1.")}
	hasVersion := version == newestMadeUpVersion || m.isDeprecated || strings.HasPrefix(version, "2.")
	return m, hasVersion && !realID.MatchString(id) && !strings.Contains(id, wordMissing)
}
