package soak

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// form is the kind of resource that serves.
type form string

const (
	asEndpoint   form = "sagemaker_endpoint"
	asDeployment form = "sagemaker_deployment"
	asComponent  form = "sagemaker_inference_component"
)

// The places of a blueprint's resources in the graph and in state.
const (
	hostSlot = iota
	modelSlot
	configSlot
	fleetSlot
	twinSlot
	scalingSlot
	dependentSlot
	slots
)

type dependent string

const (
	working dependent = "working"
	failing dependent = "failing"
)

// blueprint is one workspace's configuration in a story.
type blueprint struct {
	form form
	// prefix starts all its names. names says how the model and the configuration get theirs.
	prefix string
	names  naming
	// modelName and configName, if set, are fixed names in place of those.
	modelName, configName string
	// createFirst is create_before_destroy on the model and the configuration.
	createFirst bool

	image, instanceType string
	count               int
	// refused gives the model an artifact that CreateModel does not find.
	refused bool
	// artifact is the model's, and secret the value of a write-only variable at secretVersion.
	artifact, secret string
	secretVersion    int

	tested, guarded, rolling bool
	// more, if set, edits the arguments of each fleet.
	more func(attrs)
	// twin adds a second endpoint on the configuration, or a second component on the model.
	twin bool
	// untestedTwin leaves out the twin's smoke test, so that it moves on to any model.
	untestedTwin bool
	// noFleet leaves only the model and the configuration.
	noFleet bool
	// maxCapacity, if set, adds autoscaling. A component's goes down to zero, and so has a wake-up alarm.
	maxCapacity int
	// dependent adds another provider's resource with create_before_destroy, which all before it inherit.
	dependent dependent
	// borrowedModel and borrowedConfig are names that it refers to in place of its own model or configuration.
	borrowedModel, borrowedConfig string
	// tags is how many tags each fleet has.
	tags int
}

func (b blueprint) with(image string) blueprint { b.image = image; return b }

func (b blueprint) but(edit func(*blueprint)) blueprint {
	edit(&b)
	return b
}

// and returns a blueprint whose fleets have one more edit.
func (b blueprint) and(edit func(attrs)) blueprint {
	earlier := b.more
	b.more = func(a attrs) {
		if earlier != nil {
			earlier(a)
		}
		edit(a)
	}
	return b
}

func (b blueprint) String() string {
	notes := []string{b.image[strings.LastIndex(b.image, "/")+1:]}
	for _, note := range []string{b.modelName, b.configName, b.instanceType, b.borrowedModel, b.borrowedConfig, string(b.dependent),
		b.secret} {
		if note != "" {
			notes = append(notes, note)
		}
	}
	return strings.Join(notes, ", ")
}

// kind is what the resource in a slot stands for.
func (b blueprint) kind(slot int) string {
	if b.form == asComponent && (slot == fleetSlot || slot == twinSlot) {
		return componentKind
	}
	return [slots]string{endpointKind, modelKind, configKind, endpointKind, endpointKind, targetKind, outsideKind}[slot]
}

// name is "" if it is generated.
func (b blueprint) name(slot int) string {
	stem := b.prefix + [slots]string{"host", "model", "config", "live", "twin"}[slot]
	written := map[int]string{modelSlot: b.modelName, configSlot: b.configName}[slot]
	switch {
	case slot == scalingSlot && b.form == asComponent:
		return componentKind + "/" + b.name(fleetSlot)
	case slot == scalingSlot:
		return scalingID(b.name(fleetSlot))
	case written != "":
		return written
	case slot != modelSlot && slot != configSlot, b.names == fixed:
		return stem
	case b.names == derived:
		return fmt.Sprintf("%s-%04x", stem, crc32.ChecksumIEEE([]byte(b.image+b.instanceType))&0xffff)
	}
	return ""
}

// updateCall is the operation that starts a rollout.
func (b blueprint) updateCall() string {
	if b.form == asComponent {
		return "UpdateInferenceComponent"
	}
	return "UpdateEndpoint"
}

// tests reports whether one of its fleets has a smoke test.
func (b blueprint) tests(fleet string) bool {
	return b.tested && (!b.untestedTwin || fleet != b.name(twinSlot))
}

// fleets returns the endpoints or components that have to serve the image.
func (b blueprint) fleets() []ref {
	var all []ref
	if !b.noFleet {
		all = append(all, ref{b.kind(fleetSlot), b.name(fleetSlot)})
	}
	if b.twin {
		all = append(all, ref{b.kind(twinSlot), b.name(twinSlot)})
	}
	return all
}

func (b blueprint) resources() []resource {
	fleetNeeds := map[form][]int{asEndpoint: {configSlot}, asComponent: {modelSlot, hostSlot}}[b.form]
	all := []resource{
		hostSlot:      {kind: string(asDeployment), config: b.host},
		modelSlot:     {kind: "sagemaker_model", config: b.model, createFirst: b.createFirst},
		configSlot:    {kind: "sagemaker_endpoint_configuration", config: b.configuration, createFirst: b.createFirst, after: []int{modelSlot}},
		fleetSlot:     {kind: string(b.form), config: b.fleet(fleetSlot), after: fleetNeeds},
		twinSlot:      {kind: string(b.form), config: b.fleet(twinSlot), after: fleetNeeds},
		scalingSlot:   {kind: "sagemaker_autoscaling", config: b.autoscaling, after: []int{fleetSlot}},
		dependentSlot: {kind: outsideKind, config: b.outside, createFirst: true, after: []int{fleetSlot, scalingSlot}},
	}
	if b.borrowedModel != "" && b.modelName != "" { // Nothing refers to the model that it declares.
		all[configSlot].after = nil
	}
	for slot, written := range [slots]bool{
		hostSlot:      b.form == asComponent && !b.noFleet,
		modelSlot:     b.modelName != "" || (b.form != asDeployment && b.borrowedModel == "" && b.borrowedConfig == ""),
		configSlot:    b.form == asEndpoint && (b.borrowedConfig == "" || b.configName != ""),
		fleetSlot:     !b.noFleet,
		twinSlot:      b.twin,
		scalingSlot:   b.maxCapacity > 0,
		dependentSlot: b.dependent != "",
	} {
		if !written {
			all[slot].config = nil
		}
	}
	return all
}

func (b blueprint) named(slot int, a attrs) attrs {
	if name := b.name(slot); name != "" {
		a["name"] = cty.StringVal(name)
	} else {
		a["name_prefix"] = cty.StringVal(b.prefix + b.kind(slot) + "-")
	}
	return a
}

func (b blueprint) host(cty.Value) attrs {
	return b.named(hostSlot, attrs{
		"execution_role_arn": cty.StringVal(role),
		"variant":            blocks(attrs{"inference_components": cty.True, "instance_type": cty.StringVal("ml.m5.4xlarge")}),
	})
}

func (b blueprint) container() attrs {
	a := attrs{"image": cty.StringVal(b.image)}
	if b.refused {
		b.artifact = "s3://models/missing.tar.gz"
	}
	if b.artifact != "" {
		a["model_data_url"] = cty.StringVal(b.artifact)
	}
	if b.secret != "" {
		a["secret_environment_wo"] = cty.StringVal(`{"GREETING": "` + b.secret + `"}`)
		a["secret_environment_wo_version"] = number(b.secretVersion)
	}
	return a
}

func (b blueprint) model(cty.Value) attrs {
	return b.named(modelSlot, attrs{"execution_role_arn": cty.StringVal(role), "primary_container": blocks(b.container())})
}

// orBorrowed returns the borrowed name if there is one.
func orBorrowed(own cty.Value, borrowed string) cty.Value {
	if borrowed != "" {
		return cty.StringVal(borrowed)
	}
	return own
}

func (b blueprint) configuration(model cty.Value) attrs {
	return b.named(configSlot, attrs{"production_variants": blocks(attrs{
		"variant_name": cty.StringVal(mainVariant), "model_name": orBorrowed(model, b.borrowedModel),
		"instance_type": cty.StringVal(cmp.Or(b.instanceType, small)), "initial_instance_count": number(max(b.count, 1)),
	})})
}

func (b blueprint) fleet(slot int) func(cty.Value) attrs {
	return func(source cty.Value) attrs {
		a := layout{SmokeTest: b.tests(b.name(slot)), Guarded: b.guarded}.withProof(b.named(slot, attrs{}))
		switch b.form {
		case asEndpoint:
			a["endpoint_config_name"] = orBorrowed(source, b.borrowedConfig)
		case asDeployment:
			variant := b.container()
			variant["name"], variant["instance_type"] = cty.StringVal(mainVariant), cty.StringVal(cmp.Or(b.instanceType, small))
			variant["instance_count"] = number(max(b.count, 1))
			a["execution_role_arn"], a["variant"] = cty.StringVal(role), blocks(variant)
		case asComponent:
			needs := blocks(attrs{"min_memory_required_in_mb": number(1024)})
			a["endpoint_name"], a["variant_name"] = cty.StringVal(b.name(hostSlot)), cty.StringVal("AllTraffic")
			a["specification"] = blocks(attrs{"model_name": orBorrowed(source, b.borrowedModel), "compute_resource_requirements": needs})
			a["runtime_config"] = blocks(attrs{"copy_count": number(max(b.count, 1))})
		}
		if b.rolling {
			batch := blocks(attrs{"type": cty.StringVal("INSTANCE_COUNT"), "value": number(1)})
			policy := blocks(attrs{"maximum_batch_size": batch, "wait_interval_in_seconds": number(0)})
			a["deployment_config"] = blocks(attrs{"rolling_update_policy": policy})
		}
		if b.tags > 0 {
			tags := attrs{}
			for i := range b.tags {
				tags[fmt.Sprint("key", i)] = cty.StringVal("value")
			}
			a["tags"] = cty.MapVal(tags)
		}
		if b.more != nil {
			b.more(a)
		}
		return a
	}
}

func (b blueprint) autoscaling(fleet cty.Value) attrs {
	a := attrs{"min_capacity": number(1), "max_capacity": number(b.maxCapacity), "target_tracking": blocks(attrs{"target_value": number(5)})}
	if b.noFleet { // It is another workspace's.
		fleet = cty.StringVal(b.name(fleetSlot))
	}
	if b.form == asComponent {
		a["inference_component_name"], a["min_capacity"] = fleet, number(0)
	} else {
		a["endpoint_name"], a["variant_name"] = fleet, cty.StringVal(mainVariant)
	}
	return a
}

func (b blueprint) outside(cty.Value) attrs {
	return attrs{"id": cty.StringVal(b.image), "fails": cty.BoolVal(b.dependent == failing)}
}
