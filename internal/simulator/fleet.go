package simulator

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// maxLoggingInstances bounds the log streams of one variant, however large it is.
	maxLoggingInstances = 100

	noCapacity = "Unable to provision requested ML compute capacity due to InsufficientInstanceCapacity error. " +
		"Please retry using a different ML instance type or after some time."
)

// fleet is a deployed snapshot of a configuration and its models. Deleting or re-creating those
// leaves it as it is.
type fleet struct {
	// share is the part of the traffic that a deployment has given to it so far.
	share      float64
	configName string
	configID   int
	config     doc
	variants   []*variant
	started    stamp
}

type variant struct {
	workload
	name, instanceType string
	shadow             bool
	spec               doc
	current, desired   capacity
	// reservation is nil unless the variant runs on one whose size has been set.
	reservation *reservation
	// log is the stream that invocations write to; nil if no container runs.
	log *logStream
	// logs has the stream of each instance.
	logs []*logStream
	// credit is how much traffic the variant is owed.
	credit float64
}

// capacity is what can change without a new fleet.
type capacity struct {
	count  int
	weight float64
	// serverless is nil on instances.
	serverless doc
}

func (r *Region) newFleet(configName string) (*fleet, error) {
	config, err := r.configs.find(configName)
	if err != nil {
		return nil, err
	}
	f := &fleet{configName: config.name, configID: config.id, config: config.body}
	production := len(config.body.docs("ProductionVariants"))
	for i, spec := range variantsOf(config.body) {
		if err := r.checkModelsExist(spec); err != nil {
			return nil, err
		}
		if spec.has("ServerlessConfig") { // Its model may be another by now.
			if err := r.checkServerless(config.body, spec.without("VolumeSizeInGB")); err != nil {
				return nil, err
			}
		}
		v := &variant{name: spec.str("VariantName"), instanceType: instanceTypeOf(spec), shadow: i >= production, spec: spec}
		v.reservation = r.reservations[spec.sub("CapacityReservationConfig").str("MlReservationArn")]
		v.desired = capacity{weight: spec.num("InitialVariantWeight"), serverless: spec.sub("ServerlessConfig")}
		if v.desired.serverless == nil {
			v.desired.count = max(spec.integer("InitialInstanceCount"), 1)
		}
		if models := modelsOf(spec); len(models) > 0 {
			v.workload, err = r.snapshot(models[0])
			if err != nil {
				return nil, err
			}
		}
		f.variants = append(f.variants, v)
	}
	return f, nil
}

// all returns the variants; none for a nil fleet.
func (f *fleet) all() []*variant {
	if f == nil {
		return nil
	}
	return f.variants
}

// variant returns the variant of that name, or nil.
func (f *fleet) variant(name string) *variant {
	for _, v := range f.all() {
		if v.name == name {
			return v
		}
	}
	return nil
}

func (f *fleet) isServerless() bool { return slices.ContainsFunc(f.all(), (*variant).isServerless) }

// smallestCount is that of the production variant with the fewest instances, which takes the coarsest steps.
func (f *fleet) smallestCount() int {
	count := f.variants[0].desired.count
	for _, v := range f.variants {
		if !v.shadow {
			count = min(count, v.desired.count)
		}
	}
	return count
}

// role is the execution role that SageMaker acts under for the fleet.
func (f *fleet) role() string { return cmp.Or(f.config.str("ExecutionRoleArn"), f.variants[0].role) }

// size counts the instances that the variants are to run.
func (f *fleet) size() (n int) {
	for _, v := range f.all() {
		n += v.desired.count
	}
	return n
}

// concurrency adds up the maximum of the serverless variants.
func (f *fleet) concurrency() (n int) {
	for _, v := range f.all() {
		n += v.desired.serverless.integer("MaxConcurrency")
	}
	return n
}

func (f *fleet) isAsync() bool { return f.config.has("AsyncInferenceConfig") }

func (v *variant) isServerless() bool { return v.desired.serverless != nil }

func (v *variant) hostsComponents() bool { return v.model == "" }

// launch starts an endpoint's pending fleet, and returns the reason why it is going to fail, if so.
func (r *Region) launch(e *endpoint, f *fleet) (failure string) {
	f.started = e.modified
	e.pending = f
	r.recount(e)
	var workloads []workload
	for _, v := range f.variants {
		workloads = append(workloads, v.workload)
		if reason := r.launchVariant(e, v); failure == "" {
			failure = reason
		}
	}
	r.history.launched(e.id, f.configID, workloads...)
	return failure
}

func (r *Region) launchVariant(e *endpoint, v *variant) (failure string) {
	if r.exhausted[v.instanceType] {
		return noCapacity
	}
	for c := range e.components { // They start again on the new instances.
		if reason := c.release.driverFailure(v); reason != "" && c.variant == v.name {
			return reason
		}
	}
	if reason := cmp.Or(v.downloadFailure(), v.driverFailure(v)); reason != "" || v.hostsComponents() {
		return reason
	}
	for range min(max(v.desired.count, 1), maxLoggingInstances) {
		v.log = r.boot(v.workload, e.logGroup(), v.name, e.modified)
		if v.log != nil {
			v.logs = append(v.logs, v.log)
		}
	}
	if v.log != nil && e.pending.config.has("AsyncInferenceConfig") {
		r.newLogStream(e.logGroup(), v.log.name+"/data-log", e.modified)
	}
	if !r.isHealthy(v.workload, v.log) {
		return fmt.Sprintf("The primary container for production variant %s did not pass the ping health check. "+
			"Please check CloudWatch logs for this endpoint.", v.name)
	}
	return ""
}

// describe adds the summaries of the variants to a description.
func (f *fleet) describe(out doc, q Quirks, summary func(*variant) doc) {
	variants := slices.Clone(f.variants)
	if q.ReverseVariants {
		slices.Reverse(variants)
	}
	for _, v := range variants {
		member := "ProductionVariants"
		if v.shadow {
			member = "ShadowProductionVariants"
		}
		out[member] = listOf(append(out.docs(member), summary(v)))
	}
}

func (v *variant) summary(deployed stamp) doc {
	out := v.spec.pick("VariantName", "ManagedInstanceScaling", "RoutingConfig", "AcceleratorPartitionLayouts")
	out["CurrentWeight"], out["DesiredWeight"] = v.current.weight, v.desired.weight
	if v.isServerless() {
		out["CurrentInstanceCount"] = 0
		if v.current.serverless != nil {
			out["CurrentServerlessConfig"] = v.current.serverless
		}
		out["DesiredServerlessConfig"] = v.desired.serverless
	} else {
		out["CurrentInstanceCount"], out["DesiredInstanceCount"] = v.current.count, v.desired.count
	}
	var images, pools []any
	for i, c := range v.containers {
		if c.has("Image") {
			images = append(images, v.deployedImage(i, deployed))
		}
	}
	if images != nil {
		out["DeployedImages"] = images
	}
	for _, pool := range v.spec.docs("InstancePools") {
		count := 0
		if pool.str("InstanceType") == v.instanceType {
			count = v.current.count
		}
		pools = append(pools, pool.pick("InstanceType").with(doc{"CurrentInstanceCount": count}))
	}
	if pools != nil {
		out["InstancePools"] = pools
	}
	return out
}

// scaledTo returns the capacity with the dimension that an autoscaler moves set to n.
func (c capacity) scaledTo(n int) capacity {
	if c.serverless != nil {
		c.serverless = c.serverless.with(doc{"ProvisionedConcurrency": float64(n)})
	} else {
		c.count = n
	}
	return c
}
