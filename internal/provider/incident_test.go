package provider_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/acctest"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/stacks"
)

const churn = "sagemaker_deployment.churn"

var shellBlock = regexp.MustCompile("(?ms)^```shell\n(.*?)^```")

// incident plays the guide "In an incident" on the README's deployment.
type incident struct {
	*acctest.Env
	// tool is the one that is used where the guide gives a choice. steps are the commands of each of its sections.
	tool  string
	steps [][][]string
	hcl   string
}

func newIncident(t *testing.T, tool string) *incident {
	in := &incident{Env: acctest.New(t, acctest.Options{}), tool: tool, hcl: readmeExamples(t)["README-1"]}
	guide, err := os.ReadFile("../../docs/guides/incident.md")
	in.Must(err)
	for _, section := range strings.Split(string(guide), "\n## ")[1:] {
		var commands [][]string
		blocks := shellBlock.FindAllStringSubmatch(section, -1)
		for _, block := range blocks {
			for line := range strings.Lines(strings.ReplaceAll(block[1], "\\\n", "")) {
				if len(blocks) == 1 || strings.HasPrefix(line, tool) {
					commands = append(commands, strings.Fields(line))
				}
			}
		}
		in.steps = append(in.steps, commands)
	}
	return in
}

func (in *incident) with(tag string) string {
	return strings.Replace(in.hcl, "churn:v1", "churn:"+tag, 1)
}

// step runs a section's commands, and returns what the last has printed. A revert leads to the first image.
func (in *incident) step(n int) (out acctest.Output) {
	for _, words := range in.steps[n-1] {
		switch command := strings.Join(words[:2], " "); command {
		case "git revert":
			in.File("main.tf", in.hcl)
		case "terraform apply":
			out = in.Exits(0, append(words[1:], "-auto-approve")...)
		case "aws cloudwatch":
			acctest.Do(in.Env, in.CloudWatch().PutMetricAlarm, inputOf[cloudwatch.PutMetricAlarmInput](in.Env, words[3:]))
		case "aws sagemaker":
			words = slices.Clone(words)
			words[slices.Index(words, "KEPT_CONFIG")] = in.Attr(churn, "releases.2.endpoint_config_name")
			acctest.Do(in.Env, in.SageMaker().UpdateEndpoint, inputOf[sagemaker.UpdateEndpointInput](in.Env, words[3:]))
		default:
			out = in.Exits(0, words[1:]...)
		}
	}
	return out
}

// inputOf reads the flags of an AWS CLI command.
func inputOf[T any](e *acctest.Env, flags []string) *T {
	var members []string
	for _, flag := range strings.Split(" "+strings.Join(flags, " "), " --")[1:] {
		name, value, hasValue := strings.Cut(flag, " ")
		if !hasValue {
			value = "true"
		} else if !json.Valid([]byte(value)) {
			value = `"` + value + `"`
		}
		members = append(members, fmt.Sprintf("%q: %s", strings.ReplaceAll(name, "-", ""), value))
	}
	var input T
	decoder := json.NewDecoder(strings.NewReader("{" + strings.Join(members, ",") + "}"))
	decoder.DisallowUnknownFields()
	e.Must(decoder.Decode(&input))
	return &input
}

func TestGuideToAnIncident(t *testing.T) {
	acctest.ThroughCLI(t)
	t.Parallel()
	for _, tool := range []string{"terraform", "aws"} {
		t.Run(tool, func(t *testing.T) {
			if tool == "terraform" {
				stacks.NeedsQueriesAndActions(t)
			}
			in := newIncident(t, tool)
			for _, action := range []string{"abort", "roll_back"} {
				example, err := os.ReadFile(examplesDir + "/actions/sagemaker_" + action + "/action.tf")
				if in.Must(err); tool == "terraform" {
					in.hcl += string(example)
				}
			}
			const repository = "123456789012.dkr.ecr.us-east-1.amazonaws.com/churn:"
			in.ApplyOnly(in.hcl)
			in.ApplyOnly(in.with("v2"))
			_, release := in.Interrupt(in.with("v3"), acctest.CtrlC, acctest.On("UpdateEndpoint"))
			in.ReleaseAfter("SetAlarmState", 1, release)

			in.step(1)
			release()
			in.step(2).Says(`outcome = "aborted"`, `outcome = "serving"`, `"latency_ms"`, `"worst_minute"`, "sha256:")
			acctest.Equal(t, "the models that have had traffic", len(in.AWS.Shares("churn")), 2)
			in.PlanFails(in.with("v3")).Says("The rollout was aborted")

			in.step(3)
			in.Serves("churn", repository+"v1")
			in.PlanFails(in.with("v2")).Says("The release was withdrawn", "by an operator at 20", "change triggers")
			in.Exits(0, "plan", "-destroy")
			rollouts := in.Endpoint("churn").Rollouts
			in.step(4)
			in.PlanIsEmpty(in.hcl)
			acctest.Equal(t, "rollouts", in.Endpoint("churn").Rollouts, rollouts)
			in.PlanFails(in.with("v2"))
			in.Destroy()
		})
	}
}

func TestReleasesStayOutOfThePlanAndTheLogTellsTheRollout(t *testing.T) {
	e := acctest.New(t, acctest.Options{Env: []string{"TF_LOG_PROVIDER=INFO"},
		Simulator: simulator.Options{Durations: simulator.Durations{Bake: 2 * time.Second}}})
	with := func(image string) string {
		return stacks.Deployment(stacks.Variant("main", image, "instance_count = 4"), stacks.Canary) +
			"\noutput \"all\" { value = { revision = sagemaker_deployment.d.revision, outcomes = sagemaker_deployment.d.releases[*].outcome } }"
	}
	acctest.Equal(t, "lines of a create", e.ApplyOnly(with(stacks.V1)).Count("+ releases"), 1)
	e.ApplyOnly(with(stacks.V2)).Omits("~ releases", "began_at").Says("smoke_test[0] on variant main of the candidate: passed",
		"the new model has 25% of the traffic", "rollout.max_error_percent on variant main: passed", "has all the traffic", `"replaced"`)
	e.PlanIsEmpty(with(stacks.V2))
	acctest.Equal(t, "kept", e.Kept(), []string{e.Attr("sagemaker_deployment.d", "releases.1.endpoint_config_name")})
}

func TestPlanSaysWhatBecomesOfAnUnwantedUpdate(t *testing.T) {
	t.Parallel()
	for guards, words := range map[string]string{
		stacks.Canary: "resume: the rollout under way is aborted",
		"":            "new fleet: the update under way cannot be stopped",
	} {
		t.Run(words, func(t *testing.T) {
			e := acctest.New(t, acctest.Options{})
			with := func(image string) string {
				return stacks.Deployment(stacks.Variant("main", image, "instance_count = 4"), guards)
			}
			e.ApplyOnly(with(stacks.V1))
			_, release := e.Interrupt(with(stacks.V2), acctest.CtrlC, acctest.On("UpdateEndpoint"))
			e.PlanChanges(with(stacks.V1)).Says(words)
			e.ReleaseAfter("DescribeEndpoint", 4, release)
			e.Apply(with(stacks.V1))
			e.Serves("live", stacks.V1)
			acctest.Equal(t, "it has had traffic", e.AWS.Shares("live")[stacks.V2] > 0, guards == "")
		})
	}
}

func TestFirstRevertAfterAnAdoptionIsFast(t *testing.T) {
	acctest.EitherWay(t, func(e *acctest.Env) {
		const artifact = `model_data_url = "s3://models/model.tar.gz"`
		answering := func(reply string) string { return artifact + "\nenvironment = { SIMULATOR_REPLY = \"" + reply + "\" }" }
		maker := e.Neighbour()
		maker.ApplyOnly(stacks.Stack{Container: answering("0.5")}.HCL())
		with := func(reply, difference string) string {
			return stacks.ImportByID("sagemaker_deployment.d", "live") +
				stacks.Deployment(stacks.Variant("main", stacks.V1, answering(reply)), stacks.SmokeWith("max_difference_from_live = "+difference))
		}
		e.Apply(with("0.5", "0.05"))
		acctest.Equal(e.T, "updates", stacks.Updates(e), 0)
		e.ApplyOnly(with("0.9", "1"))
		e.Sim.ResetCalls()
		e.Apply(with("0.5", "0.05")).Says("back to an earlier release")
		acctest.Equal(e.T, "candidates", e.Sim.Count("CreateEndpoint"), 0)
		acctest.Equal(e.T, "reply", e.Endpoint("live").Variants[0].Environment["SIMULATOR_REPLY"], "0.5")
	})
}

func TestPlanAfterARollbackNamesTheSizesThatChange(t *testing.T) {
	e := acctest.New(t, acctest.Options{})
	with := func(image string, weight, count int) string {
		return stacks.Deployment(stacks.Variant("a", stacks.V1, fmt.Sprint("instance_count = ", count)),
			stacks.Variant("b", image, fmt.Sprint("weight = ", weight)))
	}
	e.ApplyOnly(with(stacks.V2, 0, 1))
	e.ApplyOnly(with(stacks.V3, 9, 4))
	kept := e.Attr("sagemaker_deployment.d", "releases.1.endpoint_config_name")
	acctest.Do(e, e.SageMaker().UpdateEndpoint, &sagemaker.UpdateEndpointInput{EndpointName: new("live"), EndpointConfigName: &kept})
	e.Apply(with(stacks.V2, 9, 4)).
		Says("in place: it has been rolled back", "the instance_count of a goes from 1 to 4", "the weight of b goes from 0 to 9")
	acctest.Equal(t, "counts", stacks.LiveCounts(e), []int{4, 1})
}
