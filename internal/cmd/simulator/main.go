// Command simulator serves the SageMaker simulator on a loopback port until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// instructions is valid shell, so that it can be pasted or sourced as it is.
const instructions = `# The SageMaker simulator is listening. Ctrl-C stops it and forgets everything.
# In the shell that runs Terraform or the AWS CLI:
unset AWS_PROFILE AWS_SESSION_TOKEN
export AWS_ENDPOINT_URL=%s
export AWS_ACCESS_KEY_ID=simulator
export AWS_SECRET_ACCESS_KEY=simulator
export AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1
export AWS_EC2_METADATA_DISABLED=true
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "simulator:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	s, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	server, err := simulator.Start(s.address, s.options)
	if err != nil {
		return err
	}
	defer server.Close()
	server.Deny(s.denied...)
	for instanceType, count := range s.quotas {
		server.Region("us-east-1").SetQuota(instanceType, count)
	}
	for image, url := range s.servers {
		if err := server.Forward(image, url); err != nil {
			return err
		}
	}
	if _, err := fmt.Fprintf(stdout, instructions, server.URL); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}
