package simulator

import (
	"cmp"
	"fmt"
	"slices"
)

const noRoom = "There is not enough hardware resources on the instances for this endpoint to create a copy of the inference component."

// release is one specification of an inference component, with a snapshot of what it runs.
type release struct {
	workload
	variant string
	// summary holds Specification or Specifications, as Describe returns them.
	summary doc
	// base is set on an adapter.
	base      *component
	oversized bool
	log       *logStream
}

// newRelease checks the specification of a create or update call against the component's endpoint.
// Of several specifications, the first is the one that runs.
func (r *Region) newRelease(c *component, in doc) (*release, error) {
	in = r.accept(in)
	specs := in.docs("Specifications")
	if in.has("Specification") {
		specs = append(specs, in.sub("Specification"))
	}
	if len(specs) == 0 || (in.has("Specification") && in.has("Specifications")) {
		return nil, invalid("Specify either Specification or Specifications.")
	}
	var first *release
	summaries := make([]any, len(specs))
	for i, spec := range specs {
		rel, err := r.resolveSpecification(c, spec)
		if err != nil {
			return nil, err
		}
		summaries[i], first = r.summarize(rel, spec), cmp.Or(first, rel)
	}
	if first.oversized && !r.quirks.OversizedComponentFailsLater {
		return nil, invalid(noRoom)
	}
	first.summary = doc{"Specifications": summaries}
	if in.has("Specification") {
		first.summary = doc{"Specification": summaries[0]}
	}
	return first, nil
}

func (r *Region) resolveSpecification(c *component, spec doc) (*release, error) {
	rel := &release{variant: c.variant}
	if err := r.resolveBase(c, rel, spec); err != nil {
		return nil, err
	}
	f := cmp.Or(c.endpoint.serving, c.endpoint.pending)
	if f == nil || c.endpoint.status == statusFailed || c.endpoint.status == statusDeleting {
		return nil, invalid(`The endpoint "%s" cannot host inference components while it is %s.`, c.endpoint.name, c.endpoint.status)
	}
	rel.variant = cmp.Or(rel.variant, f.variants[0].name)
	v := f.variant(rel.variant)
	if v == nil {
		return nil, invalid(`The endpoint "%s" has no variant "%s".`, c.endpoint.name, rel.variant)
	}
	if !v.hostsComponents() {
		return nil, invalid("Inference Components are not supported in this Endpoint. " +
			"Please make sure this endpoint can deploy inference components.")
	}
	if err := r.checkAccess(f.config.str("ExecutionRoleArn"), spec.sub("Container")); err != nil {
		return nil, err
	}
	if err := r.resolveWorkload(rel, spec, f.config); err != nil {
		return nil, err
	}
	needs, has := spec.sub("ComputeResourceRequirements"), hardwareOf(cmp.Or(spec.str("InstanceType"), v.instanceType))
	rel.oversized = needs.num("MinMemoryRequiredInMb") > has.memoryMB || needs.num("NumberOfCpuCoresRequired") > has.cores ||
		needs.num("NumberOfAcceleratorDevicesRequired") > has.accelerators
	return rel, nil
}

func (r *Region) resolveBase(c *component, rel *release, spec doc) error {
	if !spec.has("BaseInferenceComponentName") {
		if !spec.has("ComputeResourceRequirements") {
			return invalid("An inference component that is not an adapter needs ComputeResourceRequirements.")
		}
		return nil
	}
	base, err := r.components.find(spec.str("BaseInferenceComponentName"))
	switch {
	case err != nil:
		return err
	case base == c || base.endpoint != c.endpoint || base.release.base != nil:
		return invalid(`"%s" is not a base inference component on endpoint "%s".`, base.name, c.endpoint.name)
	case base.status != statusInService && base.status != statusUpdating:
		return invalid(`The base inference component "%s" is %s.`, base.name, base.status)
	case spec.has("ComputeResourceRequirements"):
		return invalid("An adapter uses the compute resources of its base and cannot have ComputeResourceRequirements.")
	}
	rel.base, rel.variant = base, base.variant
	return nil
}

func (r *Region) resolveWorkload(rel *release, spec, config doc) error {
	container := spec.sub("Container")
	if !spec.has("ModelName") {
		if !container.has("Image") && (rel.base == nil || !container.has("ArtifactUrl")) {
			return invalid("The specification needs a ModelName, a container with an Image or, for an adapter, an ArtifactUrl.")
		}
		rel.workload = r.runs(rel.workload, []doc{container})
		return nil
	}
	var err error
	rel.workload, err = r.snapshot(spec.str("ModelName"))
	if err != nil {
		return err
	}
	if rel.isolated != config.flag("EnableNetworkIsolation") && r.quirks.StrictComponents {
		return invalid(`The network isolation of model "%s" differs from the endpoint configuration's.`, rel.model)
	}
	if len(rel.containers) > 0 {
		rel.workload = r.runs(rel.workload, slices.Concat([]doc{rel.primary().with(container)}, rel.containers[1:]))
	}
	return nil
}

// summarize turns a specification into what Describe returns for it.
func (r *Region) summarize(rel *release, spec doc) doc {
	summary, container := spec.with(nil), spec.sub("Container").without("Image")
	if len(container.sub("Environment")) == 0 {
		delete(container, "Environment")
	}
	image := spec.sub("Container").str("Image")
	if r.quirks.FillUnconfirmed {
		image = rel.primary().str("Image")
		summary.fill("DataCacheConfig", doc{"EnableCaching": true})
		if rel.base != nil {
			summary = summary.with(rel.base.release.summary.sub("Specification").pick("ComputeResourceRequirements"))
		}
	}
	if image != "" {
		container["DeployedImage"] = rel.deployedImage(0, r.now())
	}
	if len(container) > 0 || spec.has("Container") {
		summary["Container"] = container
	}
	return summary
}

// launchRelease starts a component's containers, and returns the reason why that is going to fail, if so.
func (r *Region) launchRelease(c *component, rel *release) (failure string) {
	if rel.oversized {
		return noRoom
	}
	host := c.endpoint.serving.variant(c.variant)
	if reason := cmp.Or(rel.downloadFailure(), rel.driverFailure(host)); reason != "" {
		return reason
	}
	if c.desired > 0 && host.current.count == 0 && host.spec.sub("ManagedInstanceScaling").str("Status") == "ENABLED" {
		host.current.count, host.desired.count = 1, 1
		r.recount(c.endpoint)
	}
	for range min(max(c.desired, 1), maxLoggingInstances) {
		rel.log = r.boot(rel.workload, c.logGroup(), c.variant, c.modified)
	}
	if !r.isHealthy(rel.workload, rel.log) {
		return fmt.Sprintf("The container of inference component %s did not pass the ping health check. "+
			"Please check CloudWatch logs for this inference component.", c.name)
	}
	return ""
}
