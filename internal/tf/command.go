package tf

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/object"
)

// Command is the run of the CLI that has started this process. The protocol says nothing about it.
type Command struct {
	// args is its command line, and is empty if that cannot be read.
	args []string
	pid  int
	// dir is "" for this process's folder.
	dir string
}

// CommandIn returns a command that runs in a folder.
func CommandIn(dir string, args []string) Command { return Command{args: args, dir: dir} }

// CurrentCommand reads the command line of the parent process.
func CurrentCommand() Command {
	pid := os.Getppid()
	args, _ := (&process.Process{Pid: int32(pid)}).CmdlineSlice() // After an error there are none.
	return Command{args: args, pid: pid}
}

// MayBeTest reports whether the command is `terraform test` or `tofu test`, or is not known.
func (c Command) MayBeTest() bool {
	name, _ := c.subcommand()
	return len(c.args) == 0 || name == "test"
}

// MayDestroy reports whether the command destroys, or may end by doing so. Before it does, Terraform makes an ordinary plan,
// and throws that away unless it has failed.
func (c Command) MayDestroy() bool {
	name, _ := c.subcommand()
	return c.MayBeTest() || name == "destroy" || slices.ContainsFunc(c.flags(), func(flag string) bool {
		return slices.Contains([]string{"-destroy", "--destroy", "-destroy=true", "--destroy=true"}, flag)
	})
}

// NotesFile returns the path of this run's Notes, or "" unless the command is one plan or one apply.
func (c Command) NotesFile() string {
	if name, _ := c.subcommand(); name != "plan" && name != "apply" {
		return ""
	}
	started, err := (&process.Process{Pid: int32(c.pid)}).CreateTime()
	cache, noCache := os.UserCacheDir()
	if err != nil || noCache != nil {
		return ""
	}
	return filepath.Join(cache, "terraform-provider-sagemaker", "runs", object.Hash(c.Workspace(), c.pid, started))
}

// subcommand skips the global options, such as -chdir=DIR. Each of those is one word.
func (c Command) subcommand() (name string, rest []string) {
	for i, arg := range c.args {
		if i > 0 && !strings.HasPrefix(arg, "-") {
			return arg, c.args[i+1:]
		}
	}
	return "", nil
}

// flags returns what follows the subcommand. The CLI also takes that from the environment.
func (c Command) flags() []string {
	name, rest := c.subcommand()
	return slices.Concat(strings.Fields(os.Getenv("TF_CLI_ARGS_"+name)), strings.Fields(os.Getenv("TF_CLI_ARGS")), rest)
}

// stateFlag returns the value of the last -state flag, or "".
func (c Command) stateFlag() (path string) {
	args := c.flags()
	for i, arg := range args {
		switch flag, value, joined := strings.Cut(arg, "="); {
		case flag != "-state" && flag != "--state":
		case joined:
			path = value
		case i+1 < len(args):
			path = args[i+1]
		}
	}
	return strings.Trim(path, `"'`)
}
