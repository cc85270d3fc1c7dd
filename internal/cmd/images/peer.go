package main

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/hashicorp/aws-sdk-go-base/v2/endpoints"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// askPeer has hashicorp/aws answer for each of its repositories, in each region that the AWS SDK or the table knows.
func askPeer(ctx context.Context, mirror string, table *images.Table) (map[string]map[string]string, error) {
	dir, err := os.MkdirTemp("", "images")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	w, err := workspace(ctx, dir, mirror)
	if err != nil {
		return nil, err
	}
	repositories, err := interop.PrebuiltRepositories(ctx, w)
	if err != nil {
		return nil, err
	}
	prebuilt := map[string]map[string]string{}
	// Terraform slows down on thousands of data sources at once.
	for batch := range slices.Chunk(repositories, 10) {
		var places []interop.Place
		for _, repository := range batch {
			prebuilt[repository] = map[string]string{}
			for _, region := range regions(table) {
				places = append(places, interop.Place{Repository: repository, Region: region})
			}
		}
		accounts, err := interop.PrebuiltAccounts(ctx, w, "aws", places)
		if err != nil {
			return nil, err
		}
		for place, account := range accounts {
			prebuilt[place.Repository][place.Region] = account
		}
	}
	return prebuilt, nil
}

func workspace(ctx context.Context, dir, mirror string) (*tfcli.Workspace, error) {
	cli, err := tfcli.Find(ctx)
	if err != nil {
		return nil, err
	}
	w, err := tfcli.New(tfcli.Options{CLI: cli, Dir: dir, Mirrors: []string{mirror}})
	if err != nil {
		return nil, err
	}
	if err := w.Write("main.tf", `provider "aws" {}`); err != nil {
		return nil, err
	}
	_, err = w.Succeed(ctx, "init")
	return w, err
}

func regions(table *images.Table) (all []string) {
	for _, partition := range endpoints.DefaultPartitions() {
		all = slices.AppendSeq(all, maps.Keys(partition.Regions()))
	}
	for _, row := range table.Published {
		if row.Account != nil {
			all = append(all, row.Account.Region)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
