// Command probe asks the AWS account of its credentials about each behaviour that no source confirms, and prints a table.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/probe"
)

const (
	forecast = `The probe creates billed resources in %s, and deletes them again.
  Time: about 50 minutes. It stops asking after %.0f, and then cleans up.
  Cost: under 2 USD at us-east-1's list prices; under 4 USD if it runs into that limit.
  Quota: 14 ml.m5.large and 2 ml.m5.xlarge for endpoint usage, and 1 serverless endpoint.
To see how quota is counted, it asks for an update to a million instances, which AWS is to refuse.
Ctrl-C stops it and cleans up. It begins in %s.
`
	grace = 15 * time.Second
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// Ctrl-C ends the tee in `make probe | tee` too, and that must not end the clean-up.
	signal.Ignore(syscall.SIGPIPE)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	settings := probe.Settings{
		Role: os.Getenv("SAGEMAKER_ACC_ROLE_ARN"), Image: os.Getenv("SAGEMAKER_ACC_IMAGE"), Artifact: os.Getenv("SAGEMAKER_ACC_MODEL_DATA_URL"),
		VPC: os.Getenv("SAGEMAKER_ACC_VPC_ID"), Subnet: os.Getenv("SAGEMAKER_ACC_SUBNET_ID"),
		SecondRole: os.Getenv("SAGEMAKER_ACC_SECOND_ROLE_ARN"),
	}
	if os.Getenv("SAGEMAKER_ACC_REAL_AWS") != "1" {
		return errors.New("it creates billed resources: run `make probe`, which says what it needs")
	}
	account, err := config.LoadDefaultConfig(ctx, config.WithRetryMaxAttempts(10))
	if err != nil {
		return err
	}
	if account.Region == "" {
		return errors.New("set AWS_REGION")
	}
	fmt.Fprintf(os.Stderr, forecast, account.Region, probe.AskingLimit.Minutes(), grace)
	select {
	case <-ctx.Done():
		return errors.New("stopped, and nothing was created")
	case <-time.After(grace):
	}
	fmt.Fprintln(os.Stderr, "Asking.")
	report, err := probe.Run(ctx, account, settings, func() {
		fmt.Fprintln(os.Stderr, "Cleaning up. SageMaker deletes nothing in the middle of a change, so this can take some minutes.")
	})
	if report != nil {
		fmt.Printf("Probed in %s on %s. Bold differs from what is assumed.\n\n%s", account.Region, time.Now().Format(time.DateOnly), report)
	}
	return err
}
