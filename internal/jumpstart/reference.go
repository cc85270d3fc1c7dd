package jumpstart

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"
)

// Reference is all that the hub asks for to serve a model. It travels as JSON from the data source to a resource, which so needs
// no hub, and applies what its plan has shown. Another JSON for the same model would replace it, so its members must not change.
type Reference struct {
	Model        string `json:"model"`
	InstanceType string `json:"instance_type,omitempty"`

	Image       string            `json:"image,omitempty"`
	Package     string            `json:"model_package_name,omitempty"`
	Environment map[string]string `json:"environment,omitempty"`
	Sources     []source          `json:"sources,omitempty"`
	// HubContent is the ARN of a private hub's reference to the model.
	HubContent string `json:"hub_content_arn,omitempty"`
	Isolated   bool   `json:"enable_network_isolation,omitempty"`

	MachineImage    types.ProductionVariantInferenceAmiVersion `json:"inference_ami_version,omitempty"`
	Volume          *int32                                     `json:"volume_size_in_gb,omitempty"`
	DownloadTimeout *int32                                     `json:"model_data_download_timeout_in_seconds,omitempty"`
	StartupTimeout  *int32                                     `json:"container_startup_health_check_timeout_in_seconds,omitempty"`
}

// source is an artifact. Only an additional one has a channel.
type source struct {
	Channel     string                     `json:"channel_name,omitempty"`
	URI         string                     `json:"s3_uri"`
	Type        types.S3ModelDataType      `json:"s3_data_type"`
	Compression types.ModelCompressionType `json:"compression_type"`
	AcceptEula  bool                       `json:"accept_eula,omitempty"`
}

// Reference returns the JSON of one. accepted is the user's own word on the model's licences.
func (m *Model) Reference(id, hubContent string, accepted bool) string {
	r := Reference{
		Model: id, InstanceType: m.InstanceType, Image: m.Image, Package: m.ModelPackageName, Environment: m.Environment,
		HubContent: hubContent, Isolated: m.EnableNetworkIsolation,
		MachineImage: types.ProductionVariantInferenceAmiVersion(m.InferenceAmiVersion), Volume: m.VolumeSizeInGB,
		DownloadTimeout: m.ModelDataDownloadTimeoutInSeconds, StartupTimeout: m.ContainerStartupHealthCheckTimeoutInSeconds,
	}
	for _, d := range append([]Data{m.Data}, m.AdditionalModelDataSources...) {
		if d.S3URI != "" {
			kind, compression := types.S3ModelDataType(d.S3DataType), types.ModelCompressionType(d.CompressionType)
			r.Sources = append(r.Sources, source{d.ChannelName, d.S3URI, kind, compression, d.Gated && accepted})
		}
	}
	text, _ := json.Marshal(r) // strings and numbers always encode
	return string(text)
}

// ParseReference returns nil for any text that is not one.
func ParseReference(text string) *Reference {
	var r Reference
	if json.Unmarshal([]byte(text), &r) != nil || r.Model == "" || r.Image+r.Package == "" {
		return nil
	}
	return &r
}

// FillModel adds to a model all that the user has not written. r may be nil.
func (r *Reference) FillModel(in *sagemaker.CreateModelInput) {
	if r == nil {
		return
	}
	in.EnableNetworkIsolation = r.Isolation(in.EnableNetworkIsolation)
	in.PrimaryContainer = cmp.Or(in.PrimaryContainer, &types.ContainerDefinition{})
	c := in.PrimaryContainer
	if c.Image == nil && c.ModelPackageName == nil {
		c.Image, c.ModelPackageName = orNil(r.Image), orNil(r.Package)
	}
	if len(r.Environment) > 0 {
		written := c.Environment
		c.Environment = maps.Clone(r.Environment)
		maps.Copy(c.Environment, written)
	}
	for _, s := range r.Sources {
		isWritten := func(own types.AdditionalModelDataSource) bool { return aws.ToString(own.ChannelName) == s.Channel }
		switch {
		case s.Channel == "" && c.ModelDataUrl == nil && c.ModelDataSource == nil:
			c.ModelDataSource = &types.ModelDataSource{S3DataSource: r.inS3(s)}
		case s.Channel != "" && !slices.ContainsFunc(c.AdditionalModelDataSources, isWritten):
			more := types.AdditionalModelDataSource{ChannelName: &s.Channel, S3DataSource: r.inS3(s)}
			c.AdditionalModelDataSources = append(c.AdditionalModelDataSources, more)
		}
	}
}

// Isolation returns what the user has written, or else what the hub asks for. r may be nil.
func (r *Reference) Isolation(written *bool) *bool {
	if written == nil && r != nil && r.Isolated {
		return new(true)
	}
	return written
}

func (r *Reference) inS3(s source) *types.S3ModelDataSource {
	data := &types.S3ModelDataSource{S3Uri: &s.URI, S3DataType: s.Type, CompressionType: s.Compression}
	if s.AcceptEula {
		data.ModelAccessConfig = &types.ModelAccessConfig{AcceptEula: new(true)}
	}
	if r.HubContent != "" {
		data.HubAccessConfig = &types.InferenceHubAccessConfig{HubContentArn: &r.HubContent}
	}
	return data
}

// FillVariant is FillModel for the variant that runs it. One that hosts components leaves the timeouts to those.
func (r *Reference) FillVariant(v *types.ProductionVariant, hostsComponents bool) {
	if r == nil {
		return
	}
	v.InstanceType = cmp.Or(v.InstanceType, types.ProductionVariantInstanceType(r.InstanceType))
	v.InferenceAmiVersion, v.VolumeSizeInGB = cmp.Or(v.InferenceAmiVersion, r.MachineImage), cmp.Or(v.VolumeSizeInGB, r.Volume)
	if !hostsComponents {
		v.ModelDataDownloadTimeoutInSeconds = cmp.Or(v.ModelDataDownloadTimeoutInSeconds, r.DownloadTimeout)
		v.ContainerStartupHealthCheckTimeoutInSeconds = cmp.Or(v.ContainerStartupHealthCheckTimeoutInSeconds, r.StartupTimeout)
	}
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
