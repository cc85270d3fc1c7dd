package simulator

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// maxEnvironment is the limit, in bytes, on the environments of all of a model's containers.
const maxEnvironment = 32 * 1024

func (r *Region) createModel(q *request) (doc, error) {
	if r.models.has(q.Name) {
		return nil, r.alreadyExists(kindModel, q.Name)
	}
	if err := r.checkModel(q.in); err != nil {
		return nil, err
	}
	body := r.accept(q.in)
	r.fillModel(body)
	body["ModelArn"] = r.arn(kindModel, q.Name)
	r.models.add(q.Name, &definition{body: body}, tagsOf(q.in))
	return body.pick("ModelArn"), nil
}

func (r *Region) describeModel(q *request) (doc, error) { return r.models.describe(q.Name, q.stale) }

func (r *Region) deleteModel(q *request) (doc, error) { return r.models.delete(q.Name) }

func (r *Region) listModels(q *request) (doc, error) {
	return r.models.list(q.in, listing[*definition]{
		member: "Models", order: "Descending", fields: []string{"ModelName", "ModelArn", "CreationTime"},
	})
}

func containersOf(model doc) []doc {
	if primary := model.sub("PrimaryContainer"); primary != nil {
		return []doc{primary}
	}
	return model.docs("Containers")
}

func artifactOf(container doc) string {
	return cmp.Or(container.str("ModelDataUrl"), container.sub("ModelDataSource", "S3DataSource").str("S3Uri"), container.str("ArtifactUrl"))
}

func (r *Region) checkModel(model doc) error {
	if model.has("PrimaryContainer") && len(model.docs("Containers")) > 0 {
		return invalid("Specify either PrimaryContainer or Containers, not both.")
	}
	role := model.str("ExecutionRoleArn")
	if err := checkRole(role); err != nil {
		return err
	}
	environment := 0
	for _, c := range containersOf(model) {
		if !c.has("Image") && !c.has("ModelPackageName") {
			return invalid("A container needs an Image or a ModelPackageName.")
		}
		if c.has("ModelDataSource") && (c.has("ModelDataUrl") || c.str("Mode") == "MultiModel") {
			return invalid("ModelDataSource cannot be combined with ModelDataUrl or with MultiModel mode.")
		}
		if err := r.checkAccess(role, c); err != nil {
			return err
		}
		if _, err := r.unpack(c); err != nil {
			return err
		}
		if err := r.checkApproval(c); err != nil {
			return err
		}
		for key, value := range c.strMap("Environment") {
			environment += len(key) + len(value)
		}
	}
	if environment > maxEnvironment {
		return invalid("The environment variables of all containers together exceed %d bytes.", maxEnvironment)
	}
	return nil
}

func (r *Region) fillModel(model doc) {
	model.fill("EnableNetworkIsolation", false)
	containers := containersOf(model)
	for _, c := range containers {
		c.fill("Mode", "SingleModel")
		c.sub("ImageConfig").fill("RepositoryAuthConfig", doc{})
	}
	if !r.quirks.FillUnconfirmed {
		return
	}
	model["DeploymentRecommendation"] = doc{"RecommendationStatus": "COMPLETED", "RealTimeInferenceRecommendations": []any{}}
	if len(containers) > 1 {
		model.fill("InferenceExecutionConfig", doc{"Mode": "Serial"})
	}
	for i, c := range containers {
		if len(containers) > 1 {
			c.fill("ContainerHostname", fmt.Sprintf("container-%d", i+1))
		}
		if url := c.str("ModelDataUrl"); url != "" {
			c.fill("ModelDataSource", doc{"S3DataSource": doc{"S3Uri": url, "S3DataType": "S3Object", "CompressionType": "Gzip"}})
		}
		for _, source := range append(c.docs("AdditionalModelDataSources"), c.sub("ModelDataSource")) {
			s3 := source.sub("S3DataSource")
			s3.fill("ETag", r.etagOf(s3.str("S3Uri")))
		}
	}
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])
}
