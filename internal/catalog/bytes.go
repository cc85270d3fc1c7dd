package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker/types"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/secretenv"
)

// This file says what new instances are going to fetch. A tag, an S3 key and a secret's version are only names for it.

// Digests holds, for each image that is named by a tag, the same image by digest.
type Digests map[string]string

// IsByDigest reports whether an image's name says what its bytes are.
func IsByDigest(image string) bool { return strings.Contains(image, "@") }

// Digests returns what the tags that a fleet was started from have resolved to, as far as AWS says.
func (l *Live) Digests() Digests {
	digests := Digests{}
	for _, image := range l.deployedImages() {
		if tag, resolved := aws.ToString(image.SpecifiedImage), aws.ToString(image.ResolvedImage); !IsByDigest(tag) && IsByDigest(resolved) {
			digests[tag] = resolved
		}
	}
	return digests
}

// Images returns each image that a fleet was started from, with the same image by digest or "", as far as AWS says.
func (l *Live) Images() map[string]string {
	images := map[string]string{}
	for _, image := range l.deployedImages() {
		images[aws.ToString(image.SpecifiedImage)] = aws.ToString(image.ResolvedImage)
	}
	return images
}

// With returns the digests together with some more, which count where both have a tag.
func (d Digests) With(more Digests) Digests {
	all := Digests{}
	maps.Copy(all, d)
	maps.Copy(all, more)
	return all
}

// Only returns those of some images.
func (d Digests) Only(images []string) Digests {
	kept := maps.Clone(d)
	maps.DeleteFunc(kept, func(tag, _ string) bool { return !slices.Contains(images, tag) })
	return kept
}

// Reversed leads from each digest back to its tag.
func (d Digests) Reversed() Digests {
	tags := Digests{}
	for _, tag := range slices.Sorted(maps.Keys(d)) {
		tags[d[tag]] = tag
	}
	return tags
}

func (d Digests) pin(image *string) *string {
	if resolved, ok := d[aws.ToString(image)]; ok {
		return &resolved
	}
	return image
}

// Pinned returns a copy of a model that names its images by digest.
func (s *Spec) Pinned(d Digests) *Spec {
	return s.EditContainers(func(_ int, c *types.ContainerDefinition) { c.Image = d.pin(c.Image) })
}

// Pinned is the same for a component's own containers.
func (c ComponentSpecs) Pinned(d Digests) ComponentSpecs {
	return c.Edit(func(spec *types.InferenceComponentSpecification) {
		if spec.Container != nil {
			spec.Container = new(*spec.Container)
			spec.Container.Image = d.pin(spec.Container.Image)
		}
	})
}

// Pinned is the same for all of the content.
func (c Content) Pinned(d Digests) Content {
	c.Models, c.Inline = slices.Clone(c.Models), c.Inline.Pinned(d)
	for i, model := range c.Models {
		c.Models[i] = model.Pinned(d)
	}
	return c
}

// Variant returns the part of an endpoint's content that one variant runs, as a candidate would.
func (c Content) Variant(name string) Content {
	if c.Config == nil {
		return c
	}
	part := Content{Config: c.Config.AsCandidate(1, name), Missing: c.Missing}
	for _, ref := range part.Config.Models() {
		if model := c.Model(ref.Name); model != nil {
			part.Models = append(part.Models, model)
		}
	}
	return part
}

// containers returns those of the models, and then a component's own.
func (c Content) containers() (all []types.ContainerDefinition) {
	for _, model := range c.Models {
		all = append(all, model.containers()...)
	}
	for _, spec := range c.Inline.All() {
		if own := spec.Container; own != nil {
			all = append(all, types.ContainerDefinition{Image: own.Image, ModelDataUrl: own.ArtifactUrl, Environment: own.Environment})
		}
	}
	return all
}

// Images returns those that the containers name.
func (c Content) Images() (images []string) {
	for _, container := range c.containers() {
		if container.Image != nil {
			images = append(images, *container.Image)
		}
	}
	return images
}

// Unresolved returns those images as Live.Images does for a fleet of which AWS shows no digest.
func (c Content) Unresolved() map[string]string {
	images := map[string]string{}
	for _, image := range c.Images() {
		images[image] = ""
	}
	return images
}

// Images is the same for one model.
func (s *Spec) Images() []string { return Content{Models: []*Spec{s}}.Images() }

// IsOpaque reports whether a part is missing, or is a model package, whose images and artifacts cannot be seen or pinned.
func (c Content) IsOpaque() bool {
	return len(c.Missing) > 0 || slices.ContainsFunc(c.Models, func(model *Spec) bool { return len(model.Packages()) > 0 })
}

// Artifact is an object or a prefix in S3.
type Artifact struct {
	URL      string
	IsPrefix bool
}

// Artifacts returns those that instances fetch when they start. A multi-model endpoint fetches its models later, whatever the release.
func (c Content) Artifacts() (artifacts []Artifact) {
	add := func(artifact Artifact) {
		if artifact.URL != "" && !slices.Contains(artifacts, artifact) {
			artifacts = append(artifacts, artifact)
		}
	}
	addSource := func(source *types.S3ModelDataSource) {
		if source != nil {
			add(Artifact{aws.ToString(source.S3Uri), source.S3DataType == types.S3ModelDataTypeS3Prefix})
		}
	}
	for _, container := range c.containers() {
		if container.Mode == types.ContainerModeMultiModel {
			continue
		}
		add(Artifact{URL: aws.ToString(container.ModelDataUrl)})
		addSource(cmp.Or(container.ModelDataSource, &types.ModelDataSource{}).S3DataSource)
		for _, more := range container.AdditionalModelDataSources {
			addSource(more.S3DataSource)
		}
	}
	return artifacts
}

// HasSecrets reports whether a container has write-only variables, whether their values are known or not.
func (c Content) HasSecrets() bool {
	return slices.ContainsFunc(c.containers(), func(one types.ContainerDefinition) bool { return one.Environment[secretenv.Marker] != "" })
}

// Secrets stands for the values of the write-only variables, and is "" if there are none. It is only for comparing, and must never be
// stored.
func (c Content) Secrets() string {
	byVariant := map[string][]map[string]string{}
	add := func(variant string, part Content) {
		for _, container := range part.containers() {
			if _, _, secrets := secretenv.Split(container.Environment); len(secrets) > 0 {
				byVariant[variant] = append(byVariant[variant], secrets)
			}
		}
	}
	if c.Config == nil {
		add("", c)
	} else {
		for _, v := range c.Config.Variants() {
			add(aws.ToString(v.VariantName), c.Variant(aws.ToString(v.VariantName)))
		}
	}
	if len(byVariant) == 0 {
		return ""
	}
	return object.Hash(byVariant)
}
