package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sagemaker"
)

// wrongImage passes every check, and then turns out to give wrong answers.
const wrongImage = "demo:v5"

// release is as much of one as the demo shows.
type release struct {
	Outcome string
	Images  map[string]string
	Config  string `json:"endpoint_config_name"`
}

// incident rolls back with the AWS CLI's call, which works with any version of Terraform or OpenTofu.
func (s story) incident(ctx context.Context) error {
	if err := s.apply(ctx, 0, wrongImage); err != nil {
		return err
	}
	releases, err := s.showReleases(ctx)
	if err != nil {
		return err
	}
	kept := ""
	for _, r := range releases {
		if _, isSecond := r.Images[repository+secondImage]; isSecond {
			kept = r.Config
		}
	}
	fmt.Printf("\n   $ aws sagemaker update-endpoint --endpoint-name demo --endpoint-config-name %s\n", kept)
	client, name := sagemaker.NewFromConfig(s.aws), new("demo")
	if _, err := client.UpdateEndpoint(ctx, &sagemaker.UpdateEndpointInput{EndpointName: name, EndpointConfigName: &kept}); err != nil {
		return err
	}
	often := func(o *sagemaker.EndpointInServiceWaiterOptions) { o.MinDelay, o.MaxDelay = time.Second, time.Second }
	err = sagemaker.NewEndpointInServiceWaiter(client, often).Wait(ctx, &sagemaker.DescribeEndpointInput{EndpointName: name}, time.Minute)
	if err = errors.Join(err, s.invoke(ctx, secondImage)); err != nil {
		return err
	}
	fmt.Print("\n   CI applies the same commit again, and is refused:\n\n")
	if err := s.apply(ctx, 1, wrongImage); err != nil {
		return err
	}
	fmt.Print("\n   The edit is reverted:\n\n")
	before, _ := s.region.Endpoint(*name)
	if err := s.apply(ctx, 0, secondImage); err != nil {
		return err
	}
	if after, _ := s.region.Endpoint(*name); after.Rollouts != before.Rollouts {
		return errors.New("the revert has started new instances")
	}
	fmt.Println("   => No new instance was started.")
	_, err = s.showReleases(ctx)
	return err
}

func (s story) showReleases(ctx context.Context) ([]release, error) {
	text, err := s.workspace.Succeed(ctx, "output", "-json", "history")
	if err != nil {
		return nil, err
	}
	var history struct{ Releases []release }
	if err := json.Unmarshal([]byte(text), &history); err != nil {
		return nil, err
	}
	fmt.Println("\n   Its releases, newest first:")
	for _, r := range history.Releases {
		for image := range r.Images {
			fmt.Printf("     %-20s %-25s %s\n", image[len(repository):], r.Outcome, r.Config)
		}
	}
	return history.Releases, nil
}
