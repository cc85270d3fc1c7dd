// Command images refreshes internal/images/images.tsv from hashicorp/aws and from checkouts of two of AWS's repositories.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/images"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/interop"
)

const tableFile = "internal/images/images.tsv"

func main() {
	log.SetFlags(0)
	sdk := flag.String("sdk", "", "a checkout of aws/sagemaker-python-sdk")
	catalogue := flag.String("dlc", "", "a checkout of aws/deep-learning-containers")
	mirror := flag.String("aws-mirror", "", "a provider mirror with hashicorp/aws "+interop.AWS6)
	flag.Parse()
	if *sdk == "" || *catalogue == "" || *mirror == "" {
		log.Fatal("usage: make images ARGS='-sdk <aws/sagemaker-python-sdk> -dlc <aws/deep-learning-containers>'")
	}
	if err := run(context.Background(), *sdk, *catalogue, *mirror); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, sdk, catalogue, mirror string) error {
	sdkImages, sdkAccounts, sdkErr := readSDK(sdk)
	listed, accounts, catalogueErr := readCatalogue(catalogue)
	sdkSource, sdkGitErr := describe(ctx, "aws/sagemaker-python-sdk", sdk)
	catalogueSource, catalogueGitErr := describe(ctx, "aws/deep-learning-containers", catalogue)
	if err := errors.Join(sdkErr, catalogueErr, sdkGitErr, catalogueGitErr); err != nil {
		return err
	}
	table := images.BuiltIn()
	before := len(table.Published)
	table.Sources = []string{"prebuilt: the answers of hashicorp/aws " + interop.AWS6, sdkSource, catalogueSource}
	for _, account := range slices.Concat(accounts, sdkAccounts) {
		table.Publish(images.Row{Account: &account})
	}
	all := slices.Concat(sdkImages, listed)
	slices.SortStableFunc(all, func(a, b images.Image) int {
		return cmp.Or(strings.Compare(a.Framework, b.Framework), images.NewestFirst(a, b))
	})
	for _, image := range all {
		table.Publish(images.Row{Image: &image})
	}
	var err error
	table.Prebuilt, err = askPeer(ctx, mirror, table)
	if err != nil {
		return err
	}
	log.Printf("%d repositories, and %d new images and accounts.", len(table.Prebuilt), len(table.Published)-before)
	return os.WriteFile(tableFile, []byte(table.String()), 0o644)
}

func describe(ctx context.Context, repository, checkout string) (string, error) {
	commit, err := exec.CommandContext(ctx, "git", "-C", checkout, "log", "-1", "--format=%H of %cs").Output()
	if err != nil {
		return "", fmt.Errorf("%s is no checkout of %s: %w", checkout, repository, err)
	}
	return "account, image: " + repository + " (Apache-2.0) at " + strings.TrimSpace(string(commit)), nil
}
