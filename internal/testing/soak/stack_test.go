package soak

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

const (
	role = "arn:aws:iam::" + simulator.Account + ":role/soak"

	// The simulator's containers behave as their images' names say.
	v1          = "registry.example/app:v1"
	v2          = "registry.example/app:v2"
	v3          = "registry.example/app:v3"
	broken      = "registry.example/app:broken"
	unanswering = "registry.example/app:unanswering"
	flaky       = "registry.example/app:flaky"

	canaryPercent = 50

	small = "ml.m5.large"
	large = "ml.m5.xlarge"

	mainVariant   = "main"
	secondVariant = "second"
)

// naming says how a plain resource gets its name.
type naming string

const (
	prefixed  naming = "prefixed"
	generated naming = "generated"
	fixed     naming = "fixed"
	// derived is a name that changes with the content, as create_before_destroy needs.
	derived naming = "derived"
)

// layout is what stays the same through a sequence.
type layout struct {
	// Deployment chooses one sagemaker_deployment over a model, a configuration and an endpoint.
	Deployment bool
	Names      [3]naming
	// CreateFirst is how many of the three, from the model on, have
	// create_before_destroy: Terraform passes it on to all that a resource depends on.
	CreateFirst int
	SmokeTest   bool
	// Guarded adds a rollout block with a canary, and an instance to each variant. Only then has a SmokeTest a candidate.
	Guarded bool
	// Serverless turns counts into concurrency. Shadow makes the second variant a shadow.
	Serverless, Shadow bool
	// Side adds a chain with an inference component, which is applied at the same time.
	// SideFixed gives its model a fixed name.
	Side, SideFixed bool
	// Impatient gives each call two attempts, so that faults outlast the SDK's retries.
	Impatient bool
	Quirks    simulator.Quirks
	Durations simulator.Durations
}

// wish is what the configuration asks for.
type wish struct {
	image, instanceType string
	count, weight       int
	second              bool // a second variant
	triggers            int
	renames             [3]int
}

func firstWish() wish { return wish{image: v1, instanceType: small, count: 1, weight: 1} }

// variants is what the endpoint has to serve.
func (l layout) variants(w wish) []simulator.VariantView {
	all := []simulator.VariantView{{Name: mainVariant, Image: w.image, InstanceType: w.instanceType, Count: w.count,
		Weight: float64(w.weight)}}
	if w.second {
		all = append(all, simulator.VariantView{Name: secondVariant, Image: w.image, InstanceType: small, Count: 1, Weight: 1})
		if l.Deployment {
			all[1].Image = v1
		}
		all[1].Shadow = l.Shadow
	}
	for i, v := range all {
		if l.Guarded {
			all[i].Count++
		}
		if l.Serverless {
			all[i].InstanceType, all[i].Count, all[i].MaxConcurrency = "", 0, v.Count
		}
	}
	return all
}

// name is the configured name of a resource, or "" if it is generated.
func (l layout) name(w wish, i int) string {
	if l.Deployment {
		return "live" + strconv.Itoa(w.renames[2])
	}
	stem := []string{"model", "config", "live"}[i] + strconv.Itoa(w.renames[i])
	switch l.Names[i] {
	case fixed:
		return stem
	case derived:
		content := w.image
		if i > 0 {
			content = fmt.Sprint(l.name(w, 0), l.variants(w), w.instanceType)
		}
		return fmt.Sprintf("%s-%04x", stem, crc32.ChecksumIEEE([]byte(content))&0xffff)
	}
	return ""
}

func (l layout) named(w wish, i int, a attrs) attrs {
	if name := l.name(w, i); name != "" {
		a["name"] = cty.StringVal(name)
	} else if l.Names[i] == prefixed {
		a["name_prefix"] = cty.StringVal([]string{"model", "config", "live"}[i] + strconv.Itoa(w.renames[i]) + "-")
	}
	return a
}

func (l layout) withRollout(w wish, a attrs) attrs {
	if w.triggers > 0 {
		a["triggers"] = cty.MapVal(attrs{"artifact": cty.StringVal(strconv.Itoa(w.triggers))})
	}
	return l.withProof(a)
}

func (l layout) withProof(a attrs) attrs {
	if l.SmokeTest {
		a["smoke_test"] = blocks(attrs{"body": cty.StringVal("{}")})
		a["rollout"] = blocks(attrs{"test_before_traffic": cty.False, "fast_revert": cty.False})
	}
	if l.Guarded {
		a["rollout"] = blocks(attrs{"canary_percent": number(canaryPercent), "max_error_percent": number(1)})
	}
	return a
}

// withVariants adds the variants' blocks, which names lists: production, shadow, and their count.
func (l layout) withVariants(w wish, to attrs, names [3]string, block func(simulator.VariantView) attrs) attrs {
	each := map[bool][]attrs{}
	for _, v := range l.variants(w) {
		a := block(v)
		if l.Serverless {
			memory := map[string]int{small: 1024, large: 2048}[w.instanceType]
			a["serverless_config"] = blocks(attrs{"memory_size_in_mb": number(memory), "max_concurrency": number(v.MaxConcurrency)})
		} else {
			a["instance_type"], a[names[2]] = cty.StringVal(v.InstanceType), number(v.Count)
		}
		each[v.Shadow] = append(each[v.Shadow], a)
	}
	to[names[0]] = blocks(each[false]...)
	if len(each[true]) > 0 {
		to[names[1]] = blocks(each[true]...)
	}
	return to
}

func number(n int) cty.Value { return cty.NumberIntVal(int64(n)) }

func (l layout) deployment(w wish) attrs {
	a := l.named(w, 0, l.withRollout(w, attrs{"execution_role_arn": cty.StringVal(role)}))
	return l.withVariants(w, a, [3]string{"variant", "shadow_variant", "instance_count"}, func(v simulator.VariantView) attrs {
		return attrs{"name": cty.StringVal(v.Name), "image": cty.StringVal(v.Image), "weight": number(int(v.Weight))}
	})
}

func modelOf(image string) attrs {
	return attrs{"execution_role_arn": cty.StringVal(role), "primary_container": blocks(attrs{"image": cty.StringVal(image)})}
}

func (l layout) configuration(w wish, model cty.Value) attrs {
	names := [3]string{"production_variants", "shadow_production_variants", "initial_instance_count"}
	return l.withVariants(w, l.named(w, 1, attrs{}), names, func(v simulator.VariantView) attrs {
		return attrs{"variant_name": cty.StringVal(v.Name), "model_name": model, "initial_variant_weight": number(int(v.Weight))}
	})
}

func (l layout) resources(w wish) []resource {
	if l.Deployment {
		return []resource{{kind: "sagemaker_deployment", config: func(cty.Value) attrs { return l.deployment(w) }}}
	}
	model := func(cty.Value) attrs { return l.named(w, 0, modelOf(w.image)) }
	configuration := func(model cty.Value) attrs { return l.configuration(w, model) }
	endpoint := func(config cty.Value) attrs {
		return l.named(w, 2, l.withRollout(w, attrs{"endpoint_config_name": config}))
	}
	return chain(
		resource{kind: "sagemaker_model", createFirst: l.CreateFirst > 0, config: model},
		resource{kind: "sagemaker_endpoint_configuration", createFirst: l.CreateFirst > 1, config: configuration},
		resource{kind: "sagemaker_endpoint", createFirst: l.CreateFirst > 2, config: endpoint},
	)
}

// ref names an object in the simulator by the two parts of its ARN's resource.
type ref struct{ kind, name string }

const (
	modelKind     = "model"
	configKind    = "endpoint-config"
	endpointKind  = "endpoint"
	componentKind = "inference-component"
	alarmKind     = "alarm"
	targetKind    = "scalable-target"
)

func (r ref) String() string { return r.kind + "/" + r.name }

// kind is what the resource with the given index stands for.
func (l layout) kind(i int) string {
	if l.Deployment {
		return endpointKind
	}
	return []string{modelKind, configKind, endpointKind}[i]
}

// subjectOf returns the model, configuration, endpoint or component that a call is about.
func subjectOf(c simulator.Call) ref {
	if kind, name, ok := strings.Cut(c.Name[strings.LastIndex(c.Name, ":")+1:], "/"); ok {
		name, _, _ = strings.Cut(name, "/") // a variant's resource ID goes on
		return ref{kind, name}
	}
	switch {
	case strings.HasSuffix(c.Operation, "Model"):
		return ref{modelKind, c.Name}
	case strings.HasSuffix(c.Operation, "EndpointConfig"):
		return ref{configKind, c.Name}
	case strings.Contains(c.Operation, "InferenceComponent") && !strings.HasPrefix(c.Operation, "List"):
		return ref{componentKind, c.Name}
	}
	return ref{endpointKind, c.Name}
}
