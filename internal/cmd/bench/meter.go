package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	// meteredVariable names the real provider when this program stands in for it.
	meteredVariable = "BENCH_METERED_PROVIDER"
	// usageFile, in the workspace, gets a line when a provider process starts and one when it ends.
	usageFile = "provider-usage.txt"
)

// usage is what a command's provider processes used, without the CLI.
type usage struct {
	cpu    time.Duration // in total
	memory int64         // the highest peak, in bytes
}

// metered returns c with this program between the CLI and the provider: only a
// process's parent learns what it used.
func metered(c contender) (contender, error) {
	self, err := os.Executable()
	c.install.ProviderBinary = self
	c.install.Env = []string{meteredVariable + "=" + c.binary}
	return c, err
}

// meter runs the provider in this program's place and records its usage.
func meter(provider string) error {
	record, err := os.OpenFile(usageFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	fmt.Fprintln(record, "start")
	cmd := exec.Command(provider)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err = cmd.Run()
	if err == nil {
		state := cmd.ProcessState
		fmt.Fprintf(record, "end %d %d\n", state.UserTime()+state.SystemTime(), peakMemory(state))
	}
	return errors.Join(err, record.Close())
}

// takeUsage sums up and removes what meter recorded, if anything.
func takeUsage(path string) (usage, error) {
	var total usage
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return total, nil
	} else if err != nil {
		return total, err
	}
	unfinished := 0
	for line := range strings.Lines(string(content)) {
		if line == "start\n" {
			unfinished++
			continue
		}
		var u usage
		if _, err := fmt.Sscanf(line, "end %d %d", &u.cpu, &u.memory); err != nil {
			return total, fmt.Errorf("%s: %w", path, err)
		}
		unfinished--
		total = usage{cpu: total.cpu + u.cpu, memory: max(total.memory, u.memory)}
	}
	if unfinished != 0 {
		return total, fmt.Errorf("%d provider processes ended before their usage was recorded", unfinished)
	}
	return total, os.Remove(path)
}
