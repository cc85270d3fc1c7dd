package main

import (
	"archive/zip"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/tfcli"
)

// contender is a provider under measurement.
type contender struct {
	name, source, binary string
	// install holds the options that make a workspace offer the provider.
	install tfcli.Options
}

func ourProvider(ctx context.Context, dir string) (contender, error) {
	binary, err := tfcli.BuildProvider(ctx, dir)
	return contender{name: "this provider", source: tfcli.Source(), binary: binary, install: tfcli.Options{ProviderBinary: binary}}, err
}

// awsProvider makes a mirror in dir with a stripped copy of hashicorp/aws.
// Every plan checksums the provider, so debug information would count against it.
func awsProvider(ctx context.Context, dir, mirror string) (contender, error) {
	const provider = "registry.terraform.io/hashicorp/aws"
	platform := runtime.GOOS + "_" + runtime.GOARCH
	unpacked, _ := filepath.Glob(filepath.Join(mirror, provider, "*", platform, "terraform-provider-aws*"))
	packed, _ := filepath.Glob(filepath.Join(mirror, provider, "terraform-provider-aws_*_"+platform+".zip"))
	if len(unpacked)+len(packed) != 1 {
		return contender{}, fmt.Errorf("%s must hold exactly one package of %s for %s", mirror, provider, platform)
	}

	c := contender{source: "hashicorp/aws"}
	own := filepath.Join(dir, "aws-mirror")
	var version string
	var err error
	if len(packed) == 1 { // HashiCorp's own release, which is stripped.
		version = strings.Split(filepath.Base(packed[0]), "_")[1]
		c.binary, err = unpack(packed[0], filepath.Join(own, provider, version, platform))
	} else {
		version = filepath.Base(filepath.Dir(filepath.Dir(unpacked[0])))
		c.binary, err = strip(ctx, unpacked[0], filepath.Join(own, provider, version, platform))
	}
	c.name = c.source + " " + version
	c.install.Mirrors = []string{own}
	return c, err
}

func unpack(archive, dir string) (binary string, err error) {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return "", err
	}
	defer files.Close()
	if err := os.CopyFS(dir, files); err != nil {
		return "", err
	}
	found, _ := filepath.Glob(filepath.Join(dir, "terraform-provider-aws*"))
	if len(found) != 1 {
		return "", fmt.Errorf("%s holds no provider", archive)
	}
	return found[0], nil
}

func strip(ctx context.Context, original, dir string) (binary string, err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	log.Print("Stripping a copy of hashicorp/aws")
	binary = filepath.Join(dir, filepath.Base(original))
	out, err := exec.CommandContext(ctx, "strip", "-o", binary, original).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("strip: %w\n%s", err, out)
	}
	return binary, nil
}
