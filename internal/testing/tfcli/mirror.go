package tfcli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// mirrorVersion is the version under which a workspace offers the provider.
const mirrorVersion = "0.1.0"

// defaultHosts are what Terraform and OpenTofu put before a source address that has no host.
var defaultHosts = []string{"registry.terraform.io", "registry.opentofu.org"}

// configureCLI fills dir with a mirror of links and a CLI configuration that
// installs from nowhere else. It returns the configuration's path.
func configureCLI(dir string, o Options) (string, error) {
	mirror := filepath.Join(dir, "mirror")
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := os.MkdirAll(mirror, 0o755); err != nil {
		return "", err
	}
	for _, other := range o.Mirrors {
		if err := linkMirror(mirror, other); err != nil {
			return "", err
		}
	}

	var config strings.Builder
	config.WriteString("disable_checkpoint = true\n\nprovider_installation {\n")
	if o.ProviderBinary != "" {
		pkg := filepath.Join(Source(), mirrorVersion, runtime.GOOS+"_"+runtime.GOARCH)
		if err := link(mirror, filepath.Join(pkg, binaryName()), o.ProviderBinary); err != nil {
			return "", err
		}
		if o.DevOverride {
			config.WriteString("  dev_overrides {\n")
			for _, host := range defaultHosts {
				fmt.Fprintf(&config, "    %q = %q\n", host+"/"+Source(), filepath.Join(mirror, host, pkg))
				for source, folder := range o.Overrides {
					fmt.Fprintf(&config, "    %q = %q\n", host+"/"+source, folder)
				}
			}
			config.WriteString("  }\n")
		}
	}
	fmt.Fprintf(&config, "  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)

	path := filepath.Join(dir, "cli.tfrc")
	return path, os.WriteFile(path, []byte(config.String()), 0o644)
}

// linkMirror links each package of the other mirror, packed or unpacked, into
// mirror. The CLIs follow a link to a package, but none further up.
func linkMirror(mirror, other string) error {
	linked := map[string]bool{}
	for _, host := range defaultHosts {
		root := filepath.Join(other, host)
		for _, pattern := range []string{"*/*/*/*_*", "*/*/*.zip"} {
			packages, err := filepath.Glob(filepath.Join(root, pattern))
			if err != nil {
				return err
			}
			for _, pkg := range packages {
				name := strings.TrimPrefix(pkg, root)
				if linked[name] {
					continue
				}
				linked[name] = true
				if err := link(mirror, name, pkg); err != nil {
					return err
				}
			}
		}
	}
	if len(linked) == 0 {
		return fmt.Errorf("%s holds no provider under %s", other, strings.Join(defaultHosts, " or "))
	}
	return nil
}

// link makes target appear in mirror as name, under each default host.
func link(mirror, name, target string) error {
	target, err := filepath.Abs(target)
	if err != nil {
		return err
	}
	if _, err := os.Stat(target); err != nil {
		return err
	}
	for _, host := range defaultHosts {
		path := filepath.Join(mirror, host, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.Symlink(target, path); err != nil {
			return err
		}
	}
	return nil
}
