package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
	"github.com/aws/aws-sdk-go-v2/service/sagemakerruntime"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// The simulator's containers behave as their images' names say.
const (
	repository  = "123456789012.dkr.ecr.us-east-1.amazonaws.com/"
	firstImage  = "demo:v1"
	secondImage = "demo:v2"
	badImage    = "demo:v3-unanswering"
	flakyImage  = "demo:v4-flaky"
)

type story struct {
	workspace *tfcli.Workspace
	cliName   string
	aws       aws.Config
	region    *simulator.Region
}

func newStory(w *tfcli.Workspace, cliName string, sim *simulator.Server) story {
	return story{workspace: w, cliName: cliName, region: sim.Region("us-east-1"), aws: aws.Config{
		Region:       "us-east-1",
		BaseEndpoint: &sim.URL,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
	}}
}

func (s story) tell(ctx context.Context) error {
	for i, rollout := range []struct {
		title, image string
		exitCode     int
		serving      string
		share        float64
	}{
		{"Deploy a model", firstImage, 0, firstImage, 100},
		{"Roll out a good one: when apply is green, it is serving", secondImage, 0, secondImage, 100},
		{"Roll out one that cannot answer: it is stopped on a candidate", badImage, 1, secondImage, 0},
		{"Roll out one that fails only under load: the canary's alarm stops it", flakyImage, 1, secondImage, 25},
	} {
		fmt.Printf("\n%d. %s\n\n", i+1, rollout.title)
		if err := s.apply(ctx, rollout.exitCode, rollout.image); err != nil {
			return err
		}
		if err := s.invoke(ctx, rollout.serving); err != nil {
			return err
		}
		share := s.region.Shares("demo")[repository+rollout.image]
		if share != rollout.share {
			return fmt.Errorf("%s had %v%% of the traffic instead of %v%%", rollout.image, share, rollout.share)
		}
		fmt.Printf("   => The most that %s had of the customers' traffic: %v%%.\n", rollout.image, share)
	}

	fmt.Print("\n5. An incident: a model passes its checks, but its answers are wrong. Roll it back by hand\n\n")
	if err := s.incident(ctx); err != nil {
		return err
	}

	fmt.Print("\n6. Destroy\n\n")
	if err := s.show(ctx, 0, "destroy", "-auto-approve"); err != nil {
		return err
	}
	return s.checkEmpty(ctx)
}

func (s story) apply(ctx context.Context, wantExitCode int, image string) error {
	return s.show(ctx, wantExitCode, "apply", "-auto-approve", "-var", "image="+repository+image)
}

// show runs the CLI and prints its progress as it happens.
func (s story) show(ctx context.Context, wantExitCode int, args ...string) error {
	fmt.Printf("   $ %s %s\n", s.cliName, strings.Join(args, " "))
	cmd := s.workspace.Command(ctx, args...)
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	printErr := printProgress(output)
	waitErr := cmd.Wait()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if got := cmd.ProcessState.ExitCode(); got != wantExitCode {
		return errors.Join(fmt.Errorf("%s exited with %d instead of %d", args[0], got, wantExitCode), waitErr)
	}
	return printErr
}

// printProgress prints the CLI's output from the plan's summary, or from a
// diagnostic, on. It leaves out the plan itself and the output values.
func printProgress(output io.Reader) error {
	printing := false
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		line := lines.Text()
		switch {
		case line == "Outputs:", line == "Changes to Outputs:":
			printing = false
		case strings.HasPrefix(line, "Plan: "), strings.HasPrefix(line, "sagemaker_") && !strings.Contains(line, "Refreshing state"):
			printing = true
		case strings.HasPrefix(line, "Error: "), strings.HasPrefix(line, "Warning: "):
			printing = true
			fmt.Println()
		}
		if printing && strings.TrimSpace(line) != "" {
			fmt.Println("   " + line)
		}
	}
	return lines.Err()
}

// invoke sends the endpoint a request. The simulator's answer names the image that served it.
func (s story) invoke(ctx context.Context, wantImage string) error {
	name, err := s.workspace.Succeed(ctx, "output", "-raw", "endpoint_name")
	if err != nil {
		return err
	}
	answer, err := sagemakerruntime.NewFromConfig(s.aws).InvokeEndpoint(ctx, &sagemakerruntime.InvokeEndpointInput{
		EndpointName: &name,
		ContentType:  aws.String("application/json"),
		Body:         []byte(`{"inputs": "hello"}`),
	})
	if err != nil {
		return err
	}
	body := strings.TrimSpace(string(answer.Body))
	fmt.Printf("\n   InvokeEndpoint %s\n   %s\n", name, body)
	if !strings.Contains(body, repository+wantImage) {
		return fmt.Errorf("the answer did not come from %s", wantImage)
	}
	fmt.Printf("   => %s is serving.\n", wantImage)
	return nil
}

func (s story) checkEmpty(ctx context.Context) error {
	client := sagemaker.NewFromConfig(s.aws)
	models, modelsErr := client.ListModels(ctx, &sagemaker.ListModelsInput{})
	configs, configsErr := client.ListEndpointConfigs(ctx, &sagemaker.ListEndpointConfigsInput{})
	endpoints, endpointsErr := client.ListEndpoints(ctx, &sagemaker.ListEndpointsInput{})
	if err := errors.Join(modelsErr, configsErr, endpointsErr); err != nil {
		return err
	}
	if left := len(models.Models) + len(configs.EndpointConfigs) + len(endpoints.Endpoints) + len(s.region.Alarms()); left > 0 {
		return fmt.Errorf("destroy left %d objects behind", left)
	}
	fmt.Println("\n   => No model, configuration, endpoint or alarm is left.")
	return nil
}
