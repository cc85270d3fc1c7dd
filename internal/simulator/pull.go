package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Each new instance pulls its image and its artifact. What it gets is a text that stands for the bytes, and whose words
// decide how it behaves. Until somebody pushes other bytes, that text is the tag or the URL itself.

// containerRegistry is as much of ECR as it takes to move a tag. The manifest is the text that stands for the image.
var containerRegistry = &service{
	name:    "ecr",
	invalid: "InvalidParameterException", throttled: "ThrottlingException", denied: "AccessDeniedException",
	operations: map[string]operation{"PutImage": on((*Region).putImage, "repositoryName", "imageManifest", "imageTag")},
}

func (r *Region) putImage(q *request) (doc, error) {
	tag, bytes := q.in.str("imageTag"), q.in.str("imageManifest")
	r.images[fmt.Sprintf("%s.dkr.ecr.%s.amazonaws.com/%s:%s", Account, r.name, q.Name, tag)] = bytes
	id := doc{"imageTag": tag, "imageDigest": "sha256:" + digest(bytes)}
	return doc{"image": doc{"registryId": Account, "repositoryName": q.Name, "imageId": id}}, nil
}

// MoveTag makes an image's tag stand for the bytes of another image. The digest that it had goes on working.
func (r *Region) MoveTag(image, to string) {
	defer r.enter()()
	r.images[image] = to
}

// Overwrite puts other bytes at an artifact's URL, or at a URL under its prefix.
func (r *Region) Overwrite(url, bytes string) { r.putObject(url, []byte(bytes)) }

// pulled is what one container of an instance has got.
type pulled struct {
	// image and artifact stand for the bytes. resolved is the image by digest.
	image, artifact, resolved string
}

func (r *Region) pull(container doc) pulled {
	image := container.str("Image")
	p := pulled{image: cmp.Or(r.images[image], image), resolved: image, artifact: r.artifactAt(artifactOf(container))}
	if image == "" || strings.Contains(image, "@") {
		return p
	}
	repository := image
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		repository = image[:colon]
	}
	p.resolved = repository + "@sha256:" + digest(p.image)
	r.images[p.resolved] = p.image
	return p
}

// artifactAt returns what stands for the bytes of an object, or of all under a prefix.
func (r *Region) artifactAt(url string) string {
	var written []string
	for _, key := range r.keysUnder(url) {
		if key == url || strings.HasSuffix(url, "/") {
			written = append(written, string(r.objects[key]))
		}
	}
	return cmp.Or(strings.Join(written, " "), url)
}

func (r *Region) keysUnder(url string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.objects)), func(key string) bool { return url == "" || !strings.HasPrefix(key, url) })
}

// runs has a workload's containers pull.
func (r *Region) runs(w workload, containers []doc) workload {
	w.containers, w.pulls = containers, nil
	for _, c := range containers {
		w.pulls = append(w.pulls, r.pull(c))
	}
	return w
}

// first returns what the first container has pulled.
func (w workload) first() pulled {
	if len(w.pulls) == 0 {
		return pulled{}
	}
	return w.pulls[0]
}

// is reports whether a word is in what any of the containers has pulled, or in the name of a package that cannot be looked into.
func (w workload) is(word string) bool {
	for i, p := range w.pulls {
		if strings.Contains(p.image+" "+p.artifact+" "+w.containers[i].str("ModelPackageName"), word) {
			return true
		}
	}
	return false
}

// failsEveryRequest is what a smoke test finds.
func (w workload) failsEveryRequest() bool {
	isMistyped := func(value string) bool { return strings.Contains(value, wordMistyped) }
	return w.is(wordUnanswering) || slices.ContainsFunc(w.containers, func(c doc) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(c.strMap("Environment"))), isMistyped)
	})
}

// isFromMarketplace takes any package of another account for a Marketplace one.
func (w workload) isFromMarketplace() bool {
	name := w.primary().str("ModelPackageName")
	return strings.HasPrefix(name, "arn:") && !strings.Contains(name, ":"+Account+":")
}

// deployedImage describes the image of a workload's container.
func (w workload) deployedImage(i int, at stamp) doc {
	return doc{"SpecifiedImage": w.containers[i].str("Image"), "ResolvedImage": w.pulls[i].resolved, "ResolutionTime": at}
}
