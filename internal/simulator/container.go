package simulator

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// The words by which an image, an artifact, a variable or a role asks for a failure.
const (
	wordBroken      = "broken"
	wordUnanswering = "unanswering"
	wordLoading     = "loading"
	wordFlaky       = "flaky"
	wordPicky       = "picky"
	wordSluggish    = "sluggish"
	wordTruncating  = "truncating"
	wordStuttering  = "stuttering"
	wordFaltering   = "faltering"
	wordUnadaptable = "unadaptable"
	wordMistyped    = "mistyped"
	wordMissing     = "missing"
	wordVanishing   = "vanishing"
	wordBlind       = "blind"
	wordForbidden   = "forbidden"
	wordGated       = "gated"
	wordMultiarch   = "multiarch"
	wordNonexistent = "nonexistent"
)

const trustAdvice = `exists and that its trust relationship policy allows the action "sts:AssumeRole" for the service principal ` +
	`"sagemaker.amazonaws.com".`

func checkRole(role string) error {
	if strings.Contains(role, wordNonexistent) {
		return invalid(`The execution role ARN "%s" is invalid. Please ensure that the role %s`, role, trustAdvice)
	}
	return nil
}

var (
	imageReference = regexp.MustCompile(`^([a-zA-Z0-9.-]+(:\d+)?/)?[a-z0-9._-]+(/[a-z0-9._-]+)*(:[\w.-]+)?(@sha256:[0-9a-f]{64})?$`)
	ecrRegion      = regexp.MustCompile(`^\d{12}\.dkr\.ecr(?:-fips)?\.([a-z0-9-]+)\.`)
)

// checkAccess stands for the look at S3 and ECR that a create call takes.
func (r *Region) checkAccess(role string, container doc) error {
	image, url := container.str("Image"), artifactOf(container)
	switch home := ecrRegion.FindStringSubmatch(image); {
	case image != "" && !imageReference.MatchString(image):
		return invalid(`The image "%s" is not of the form registry/repository[:tag] or registry/repository[@digest].`, image)
	case home != nil && home[1] != r.name && container.sub("ImageConfig").str("RepositoryAccessMode") != "Vpc":
		return invalid(`Region of "%s" does not match expected region of %s. Cross region ECR image pulls are not allowed.`, image, r.name)
	case home != nil && r.quirks.RefuseOwnImageByDigest && strings.Contains(image, "@") && !strings.HasPrefix(image, Account):
		return invalid(`The image "%s" is provided by Amazon SageMaker, and must be given by its tag.`, image)
	case strings.Contains(url, wordMissing):
		return invalid("Could not find model data at %s.", url)
	case strings.Contains(url, wordForbidden):
		return invalid(`Could not access model data at %s. Please ensure that the role "%s" %s `+
			`Also ensure that the role has "s3:GetObject" permissions and that the object is located in %s.`, url, role, trustAdvice, r.name)
	case strings.Contains(image, wordForbidden):
		return invalid("Role %s cannot pull %s. Ensure that the role exists and the image was granted pull permission.", role, image)
	case strings.Contains(image, wordMultiarch):
		return invalid("Unsupported manifest media type application/vnd.oci.image.index.v1+json for image %s. "+
			"Ensure that valid manifest media type is used for specified image.", image)
	}
	return checkLicence(container)
}

// workload is a snapshot of a model, taken when it is deployed.
type workload struct {
	model      string
	modelID    int
	containers []doc
	// pulls has what each container has pulled.
	pulls []pulled
	// direct is set where the caller picks the container instead of passing through them all.
	direct   bool
	isolated bool
	role     string
}

func (r *Region) snapshot(modelName string) (workload, error) {
	m, err := r.models.find(modelName)
	if err != nil {
		return workload{}, err
	}
	w := workload{model: m.name, modelID: m.id, direct: m.body.sub("InferenceExecutionConfig").str("Mode") == "Direct"}
	w.isolated, w.role = m.body.flag("EnableNetworkIsolation"), m.body.str("ExecutionRoleArn")
	var containers []doc
	for _, c := range containersOf(m.body) {
		unpacked, err := r.unpack(c)
		if err != nil {
			return workload{}, err
		}
		containers = append(containers, unpacked...)
	}
	return r.runs(w, containers), nil
}

// primary returns the first container, or nil.
func (w workload) primary() doc {
	if len(w.containers) == 0 {
		return nil
	}
	return w.containers[0]
}

// downloadFailure says why the containers never get to start, if so.
func (w workload) downloadFailure() string {
	for _, c := range w.containers {
		if url := artifactOf(c); strings.Contains(url, wordVanishing) {
			bucket, key, _ := strings.Cut(strings.TrimPrefix(url, "s3://"), "/")
			return fmt.Sprintf("Failed to download model data(bucket: %s, key: %s). Please ensure that there is an object "+
				"located at the URL and that the role passed to CreateModel has permissions to download the model.", bucket, key)
		}
	}
	return ""
}

// boot starts the containers on one instance, and returns the stream that the first one logs to.
func (r *Region) boot(w workload, group, variant string, at stamp) *logStream {
	var first *logStream
	instance := variant + "/i-" + newHex(17)
	for i, c := range w.containers {
		name := instance
		if len(w.containers) > 1 {
			name += "/" + hostnameOf(c, i)
		}
		stream := r.newLogStream(group, name, at)
		if r.serverOf(w) == "" {
			stream.write(at, startupLog(c, w.pulls[i])...)
		}
		if i == 0 {
			first = stream
		}
	}
	return first
}

func hostnameOf(container doc, index int) string {
	if name := container.str("ContainerHostname"); name != "" {
		return name
	}
	return fmt.Sprintf("container-%d", index+1)
}

const pingLine = `INFO "GET /ping HTTP/1.1" 200`

func startupLog(container doc, p pulled) []string {
	lines := []string{"INFO Starting the model server from " + p.image}
	if !strings.Contains(p.image+p.artifact, wordBroken) {
		return append(lines, "INFO Loaded the model from /opt/ml/model", "INFO Listening on port 8080", pingLine)
	}
	const shards = 30
	for i := range shards {
		lines = append(lines, fmt.Sprintf("INFO Unpacked shard %d of %d", i+1, shards))
	}
	lines = append(lines, "INFO Environment of the worker:")
	environment := container.strMap("Environment")
	for _, key := range slices.Sorted(maps.Keys(environment)) {
		lines = append(lines, key+"="+environment[key])
	}
	return append(lines,
		"\x1b[1;31mERROR\x1b[0m The worker failed to boot",
		"Traceback (most recent call last):",
		`  File "/opt/program/serve.py", line 12, in <module>`,
		"    from inference import load_model",
		`  File "/opt/ml/model/code/inference.py", line 3, in <module>`,
		"    import transformers",
		"ModuleNotFoundError: No module named 'transformers'",
	)
}
