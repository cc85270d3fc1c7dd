package simulator

import (
	"slices"
	"strings"
)

func (r *Region) createConfig(q *request) (doc, error) {
	if r.configs.has(q.Name) {
		return nil, r.alreadyExists(kindConfig, q.Name)
	}
	if err := r.checkConfig(q.in); err != nil {
		return nil, err
	}
	body := r.accept(q.in)
	r.fillConfig(body)
	body["EndpointConfigArn"] = r.arn(kindConfig, q.Name)
	r.configs.add(q.Name, &definition{body: body}, tagsOf(q.in))
	return body.pick("EndpointConfigArn"), nil
}

func (r *Region) describeConfig(q *request) (doc, error) { return r.configs.describe(q.Name, q.stale) }

func (r *Region) deleteConfig(q *request) (doc, error) { return r.configs.delete(q.Name) }

func (r *Region) listConfigs(q *request) (doc, error) {
	return r.configs.list(q.in, listing[*definition]{
		member: "EndpointConfigs", order: "Descending", fields: []string{"EndpointConfigName", "EndpointConfigArn", "CreationTime"},
	})
}

// variantsOf returns a configuration's production variants, then its shadow variants.
func variantsOf(config doc) []doc {
	return append(config.docs("ProductionVariants"), config.docs("ShadowProductionVariants")...)
}

// modelsOf returns the names of the models that a variant refers to.
func modelsOf(variant doc) []string {
	names := []string{variant.str("ModelName")}
	for _, pool := range variant.docs("InstancePools") {
		names = append(names, pool.str("ModelNameOverride"))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (r *Region) checkModelsExist(variant doc) error {
	for _, name := range modelsOf(variant) {
		if !r.models.has(name) {
			return r.notFound(kindModel, name)
		}
	}
	return nil
}

func (r *Region) checkConfig(config doc) error {
	if err := checkRole(config.str("ExecutionRoleArn")); err != nil {
		return err
	}
	variants := variantsOf(config)
	if len(config.docs("ProductionVariants")) == 0 {
		return invalid("ProductionVariants must be a list of variants.")
	}
	if config.has("ShadowProductionVariants") && len(variants) != 2 {
		return invalid("A shadow variant needs exactly one production variant and one shadow variant.")
	}
	seen := map[string]bool{}
	for _, v := range variants {
		name := v.str("VariantName")
		if seen[strings.ToLower(name)] {
			return invalid(`The variant name "%s" is used more than once.`, name)
		}
		seen[strings.ToLower(name)] = true
		if err := r.checkVariant(config, v); err != nil {
			return err
		}
	}
	return nil
}

func (r *Region) checkVariant(config, v doc) error {
	if err := r.checkModelsExist(v); err != nil {
		return err
	}
	name, managed := v.str("VariantName"), v.sub("ManagedInstanceScaling")
	switch {
	case v.has("ServerlessConfig"):
		return r.checkServerless(config, v)
	case len(modelsOf(v)) == 0 && !config.has("ExecutionRoleArn"):
		return invalid(`The variant "%s" has no ModelName, so the endpoint configuration needs an ExecutionRoleArn.`, name)
	case len(modelsOf(v)) == 0 && v.has("InitialVariantWeight") && r.quirks.StrictComponents:
		return invalid(`The variant "%s" has no ModelName, so it cannot have an InitialVariantWeight.`, name)
	case len(modelsOf(v)) > 0 && managed != nil:
		return invalid("ManagedInstanceScaling is not supported with the given EndpointConfig setup.")
	case v.has("VolumeSizeInGB") && hasLocalStorage(instanceTypeOf(v)):
		return invalid("VolumeSize parameter is not allowed for the selected Instance type %s", instanceTypeOf(v))
	case !v.has("InstanceType") && !v.has("InstancePools"):
		return invalid(`The variant "%s" needs an InstanceType, InstancePools or a ServerlessConfig.`, name)
	case !v.has("InitialInstanceCount") && managed == nil:
		return invalid(`The variant "%s" needs an InitialInstanceCount.`, name)
	case managed.has("MaxInstanceCount") && managed.num("MinInstanceCount") > managed.num("MaxInstanceCount"):
		return invalid(`The MinInstanceCount of variant "%s" is above its MaxInstanceCount.`, name)
	}
	return nil
}

func (r *Region) checkServerless(config, v doc) error {
	name, serverless := v.str("VariantName"), v.sub("ServerlessConfig")
	m, hasModel := r.models.get(v.str("ModelName"))
	switch {
	case !hasModel:
		return invalid(`The serverless variant "%s" needs a ModelName.`, name)
	case v.has("ManagedInstanceScaling"):
		return invalid("ManagedInstanceScaling is not supported with the given EndpointConfig setup.")
	case serverless.integer("MemorySizeInMB")%1024 != 0:
		return invalid(`The MemorySizeInMB of variant "%s" must be a multiple of 1024.`, name)
	}
	if err := checkConcurrency(name, serverless); err != nil {
		return err
	}
	w := workload{containers: containersOf(m.body)}
	for _, feature := range []struct {
		name string
		used bool
	}{
		{"instances", v.has("InstanceType") || v.has("InstancePools") || v.has("InitialInstanceCount")},
		{"a volume", v.has("VolumeSizeInGB")},
		{"a ModelDataSource", w.primary().has("ModelDataSource") && !w.primary().has("ModelDataUrl")},
		{"accelerators", v.has("AcceleratorType")},
		{"a second variant", len(variantsOf(config)) > 1},
		{"data capture", config.has("DataCaptureConfig")},
		{"asynchronous inference", config.has("AsyncInferenceConfig")},
		{"a VPC", config.has("VpcConfig") || m.body.has("VpcConfig")},
		{"network isolation", config.flag("EnableNetworkIsolation") || m.body.flag("EnableNetworkIsolation")},
		{"several containers", len(w.containers) > 1},
		{"multi-model containers", w.primary().str("Mode") == "MultiModel"},
		{"private registries", w.primary().sub("ImageConfig").str("RepositoryAccessMode") == "Vpc"},
	} {
		if feature.used {
			return invalid(`The serverless variant "%s" cannot be combined with %s.`, name, feature.name)
		}
	}
	return nil
}

func checkConcurrency(variant string, serverless doc) error {
	if serverless.num("ProvisionedConcurrency") > serverless.num("MaxConcurrency") {
		return invalid(`The ProvisionedConcurrency of variant "%s" is above its MaxConcurrency.`, variant)
	}
	return nil
}

func (r *Region) fillConfig(config doc) {
	config.fill("EnableNetworkIsolation", false)
	for _, v := range variantsOf(config) {
		v.fill("InitialVariantWeight", 1.0)
		if v.has("ServerlessConfig") {
			v.fill("VolumeSizeInGB", 5.0)
		} else if r.quirks.FillUnconfirmed && !hasLocalStorage(instanceTypeOf(v)) {
			v.fill("VolumeSizeInGB", min(512, 8*hardwareOf(instanceTypeOf(v)).cores))
		}
	}
	if r.quirks.FillUnconfirmed {
		config.sub("DataCaptureConfig").fill("EnableCapture", true)
		config["MetricsConfig"] = doc{
			"EnableDetailedObservability": true, "EnableEnhancedMetrics": false, "MetricPublishFrequencyInSeconds": 60.0,
		}.with(config.sub("MetricsConfig"))
	}
}
