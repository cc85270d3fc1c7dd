package core

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/provider"
)

// Folder is a working directory of the CLI.
type Folder struct {
	Dir string
	// Source is the provider's address, as the CLI writes it in state.
	Source string
	// Options are given to each provider that a command starts.
	Options provider.Options
}

// run is one command in a Folder.
type run struct {
	Folder
	Command
	transcript
	graph graph
	file  *stateFile

	applies, destroys, hasDetailedExitCode bool
	replaced                               []string
}

// Run does a plan, an apply or a destroy as the CLI would, and returns the gist of what that prints, and its exit code.
func (f Folder) Run(ctx context.Context, args []string) (output string, exitCode int, err error) {
	r := &run{Folder: f}
	if err := r.parse(args); err != nil {
		return "", 0, err
	}
	if err := r.load(); err != nil {
		return "", 0, err
	}
	defer func() {
		thrown := recover()
		if v, ok := thrown.(*Violation); ok {
			output, err = r.String(), fmt.Errorf("%s: %s", v.Invariant, v.Detail)
		} else if thrown != nil {
			panic(thrown)
		}
	}()
	r.Command = Command{Ctx: ctx, Resources: r.graph.resources(r.replaced), NoRefresh: r.NoRefresh, State: make([]Slot, len(r.graph))}
	r.Killed, r.Begin, r.Save = func() bool { return false }, r.noteStep, func([]Slot) {}
	switch {
	case r.inProcess(r.validate) != nil || r.inProcess(r.plan) != nil:
		exitCode = 1
	case r.applies && r.inProcess(r.apply) != nil:
		exitCode = 1
	case !r.applies && r.hasDetailedExitCode && !r.IsEmpty():
		exitCode = 2
	}
	return r.String(), exitCode, nil
}

func (r *run) parse(args []string) error {
	r.applies, r.destroys = slices.Contains(args, "-auto-approve"), args[0] == "destroy"
	if args[0] != "plan" && !r.applies {
		return needsCLI(args[0])
	}
	for _, arg := range args[1:] {
		switch address, replaces := strings.CutPrefix(arg, "-replace="); {
		case replaces:
			r.replaced = append(r.replaced, address)
		case arg == "-destroy":
			r.destroys = true
		case arg == "-refresh=false":
			r.NoRefresh = true
		case arg == "-detailed-exitcode":
			r.hasDetailedExitCode = true
		case arg != "-auto-approve":
			return needsCLI(arg)
		}
	}
	return nil
}

func (r *run) statePath() string { return filepath.Join(r.Dir, "terraform.tfstate") }

func (r *run) providerInState() string { return fmt.Sprintf("provider[%q]", r.Source) }

func (r *run) load() error {
	config, err := readConfig(r.Dir)
	if err != nil {
		return err
	}
	if r.file, err = readState(r.statePath(), r.providerInState()); err != nil {
		return err
	}
	r.graph, err = newGraph(config, r.file)
	return err
}

// inProcess gives a phase of the command a provider of its own.
func (r *run) inProcess(phase func(Plugin) error) error {
	p := Start(r.Options, r.noteDiagnostic)
	defer p.Stop()
	return phase(p)
}

func (r *run) validate(p Plugin) error {
	var errs []error
	for _, n := range r.graph {
		if n.written != nil {
			errs = append(errs, p.validate(r.Ctx, n.written.Kind, n.unknown))
		}
	}
	return errors.Join(errs...)
}

// plan refreshes for a destroy by an ordinary plan, as Terraform does.
func (r *run) plan(p Plugin) (err error) {
	if err := p.Configure(r.Ctx, nil); err != nil {
		return err
	}
	for i, n := range r.graph {
		if r.State[i], err = n.stored.slot(r.Ctx, p); err != nil {
			return err
		}
	}
	if p.Validates = true; !r.destroys || !r.NoRefresh {
		err = r.Plan(p, false)
	}
	if err == nil && r.destroys {
		err = r.inProcess(r.planDestroy)
	}
	if err == nil {
		r.notePlan(r.graph, &r.Command)
	}
	return err
}

func (r *run) planDestroy(p Plugin) error {
	if err := p.Configure(r.Ctx, nil); err != nil {
		return err
	}
	r.NoRefresh = true
	return r.Plan(p, true)
}

func (r *run) apply(p Plugin) error {
	if err := p.Configure(r.Ctx, nil); err != nil {
		return err
	}
	p.Validates = true
	err := r.Apply(p)
	r.writeState()
	if err == nil {
		r.noteEnd()
	}
	return err
}

func (r *run) writeState() {
	r.file.Resources = nil
	for i, n := range r.graph {
		stored := stateResource{Mode: "managed", Kind: n.stored.Kind, Name: n.stored.Name, Provider: r.providerInState()}
		if stored.Instances = instancesOf(r.State[i], r.graph.dependenciesOf(n), r.Resources[i].CreateFirst); len(stored.Instances) > 0 {
			r.file.Resources = append(r.file.Resources, stored)
		}
	}
	must(0, r.file.write(r.statePath()))
}
