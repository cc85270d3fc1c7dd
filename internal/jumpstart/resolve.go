package jumpstart

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/hardware"
)

// Model is what it takes to serve one on one instance type. Its fields are named as the arguments that they go to.
type Model struct {
	ConfigName, InstanceType string
	SupportedInstanceTypes   []string

	Image, ModelPackageName    string
	Environment                map[string]string
	Data                       Data
	AdditionalModelDataSources []Data

	VolumeSizeInGB, ModelDataDownloadTimeoutInSeconds, ContainerStartupHealthCheckTimeoutInSeconds *int32
	EnableNetworkIsolation                                                                         bool
	InferenceAmiVersion                                                                            string
	MinMemoryRequiredInMb, NumberOfAcceleratorDevicesRequired                                      *int32

	SampleBody, SampleContentType, SampleAccept, SampleCustomAttributes string

	// Gated says that it may be used only under Licences, which are objects in S3.
	Gated    bool
	Licences []string
}

// Data is an artifact in S3. Only an additional one has a channel.
type Data struct {
	ChannelName, S3URI, S3DataType, CompressionType string
	// Gated says that AWS serves it only to who accepts its licence.
	Gated bool
}

// Choice is what the user has asked for. Either may be empty.
type Choice struct{ ConfigName, InstanceType string }

// Refusal says that a choice cannot be served.
type Refusal struct{ Argument, Why string }

func (r *Refusal) Error() string { return r.Argument + " " + r.Why }

// Resolve takes the best configuration that supports the instance type, unless one is named.
func Resolve(text string, choice Choice) (*Model, error) {
	var l layers
	if err := json.Unmarshal([]byte(text), &l); err != nil {
		return nil, fmt.Errorf("the model's description cannot be read: %w", err)
	}
	names := l.configurations()
	switch {
	case choice.ConfigName != "" && !slices.Contains(names, choice.ConfigName):
		return nil, &Refusal{"config_name", "is not one of the model's configurations: " + cmp.Or(strings.Join(names, ", "), "it has none")}
	case choice.ConfigName != "" || len(names) == 0:
		names = []string{choice.ConfigName}
	}
	var supported []string
	for _, name := range names {
		d, err := l.under(json.RawMessage(text), name)
		if err != nil {
			return nil, err
		}
		types := d.SupportedInferenceInstanceTypes
		if choice.InstanceType == "" || len(types) == 0 || slices.Contains(types, choice.InstanceType) {
			return d.on(Choice{name, cmp.Or(choice.InstanceType, d.DefaultInferenceInstanceType)})
		}
		supported = append(supported, types...)
	}
	slices.Sort(supported)
	return nil, &Refusal{"instance_type", "is not one that the model supports: " + strings.Join(slices.Compact(supported), ", ")}
}

func (d document) on(choice Choice) (*Model, error) {
	m := &Model{
		ConfigName: choice.ConfigName, InstanceType: choice.InstanceType, SupportedInstanceTypes: d.SupportedInferenceInstanceTypes,
		Image: d.Image, ModelPackageName: d.Package, Environment: map[string]string{},
		ModelDataDownloadTimeoutInSeconds:           d.ModelDataDownloadTimeout,
		ContainerStartupHealthCheckTimeoutInSeconds: d.ContainerStartupHealthCheckTimeout,
		EnableNetworkIsolation:                      d.InferenceEnableNetworkIsolation, InferenceAmiVersion: d.InferenceAmiVersion,
	}
	if !hardware.HasOwnDisks(m.InstanceType) {
		m.VolumeSizeInGB = d.InferenceVolumeSize
	}
	for _, variable := range d.InferenceEnvironmentVariables {
		if variable.Scope == "container" {
			m.Environment[variable.Name] = string(variable.Default)
		}
	}
	variants := d.HostingInstanceTypeVariants.Variants
	m.apply(overrides{ResourceRequirements: d.HostingResourceRequirements})
	m.apply(variants[hardware.Family(m.InstanceType)].Properties)
	m.apply(variants[m.InstanceType].Properties)
	m.addData(d)
	m.addSample(d)
	if m.ModelPackageName != "" { // it brings all of these itself
		m.Image, m.Environment, m.Data = "", map[string]string{}, Data{}
	} else if d.NeedsScript && d.Prepacked == "" {
		return nil, &Refusal{"model_id", "names a model whose inference script has to be packed into its artifact first. Try its newest version"}
	}
	if m.Image == "" && m.ModelPackageName == "" {
		return nil, &Refusal{"model_id", "names a model that has no image to serve it with on " + cmp.Or(m.InstanceType, "any instance type")}
	}
	return m, nil
}

func (m *Model) apply(o overrides) {
	m.Image, m.ModelPackageName = cmp.Or(o.Image, m.Image), cmp.Or(o.Package, m.ModelPackageName)
	m.MinMemoryRequiredInMb = cmp.Or(o.ResourceRequirements.MinMemoryMb, m.MinMemoryRequiredInMb)
	m.NumberOfAcceleratorDevicesRequired = cmp.Or(o.ResourceRequirements.NumAccelerators, m.NumberOfAcceleratorDevicesRequired)
	if n := m.NumberOfAcceleratorDevicesRequired; n != nil && *n == 0 { // which a component may not ask for
		m.NumberOfAcceleratorDevicesRequired = nil
	}
	for name, value := range o.EnvironmentVariables {
		m.Environment[name] = string(value)
	}
}

func (m *Model) addData(d document) {
	if d.Prepacked != "" && d.Prepacked != d.Artifact { // its form shows in its name
		d.Artifact, d.HostingArtifactS3DataType, d.HostingArtifactCompressionType = d.Prepacked, "", ""
	}
	if d.Artifact != "" {
		kind, compression := "S3Object", "Gzip"
		if strings.HasSuffix(d.Artifact, "/") {
			kind, compression = "S3Prefix", "None"
		}
		kind, compression = cmp.Or(d.HostingArtifactS3DataType, kind), cmp.Or(d.HostingArtifactCompressionType, compression)
		m.Data = Data{"", d.Artifact, kind, compression, d.GatedBucket || d.Licence != ""}
	}
	m.Licences = []string{d.Licence}
	for _, purpose := range slices.Sorted(maps.Keys(d.HostingAdditionalDataSources)) {
		for _, c := range d.HostingAdditionalDataSources[purpose] {
			source := c.S3DataSource
			data := Data{c.ChannelName, aws.ToString(source.S3Uri), string(source.S3DataType), string(source.CompressionType), c.Licence != ""}
			data.Gated = data.Gated || (m.Data.Gated && bucketOf(data.S3URI) == bucketOf(m.Data.S3URI))
			m.AdditionalModelDataSources, m.Licences = append(m.AdditionalModelDataSources, data), append(m.Licences, c.Licence)
		}
	}
	m.Licences = slices.Compact(slices.DeleteFunc(m.Licences, func(licence string) bool { return licence == "" }))
	m.Gated = d.GatedBucket || len(m.Licences) > 0
}

func bucketOf(uri string) string {
	bucket, _, _ := strings.Cut(strings.TrimPrefix(uri, "s3://"), "/")
	return bucket
}

// addSample takes the first by name that holds its whole request. Others refer to a file in S3.
func (m *Model) addSample(d document) {
	for _, name := range slices.Sorted(maps.Keys(d.DefaultPayloads)) {
		if payload := d.DefaultPayloads[name]; payload.Body != "" && !strings.Contains(string(payload.Body), "$s3") {
			m.SampleBody, m.SampleContentType, m.SampleAccept = string(payload.Body), payload.ContentType, payload.Accept
			m.SampleCustomAttributes = payload.CustomAttributes
			return
		}
	}
}
