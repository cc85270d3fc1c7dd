package acctest

import (
	"bytes"
	"os"
	"slices"
	"sync"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/simulator"
)

// Exits runs a command and requires an exit code.
func (e *Env) Exits(code int, args ...string) Output {
	e.T.Helper()
	output, exitCode, hasRun := e.runInProcess(args)
	if !hasRun {
		output, exitCode = e.runCLI(args)
	}
	if exitCode != code {
		e.T.Fatalf("%v: exit code %d, want %d:\n%s", args, exitCode, code, output)
	}
	return Output{t: e.T, Text: output}.Omits("Bug in the provider", "Provider produced", "Plugin did not respond")
}

func (e *Env) runCLI(args []string) (output string, exitCode int) {
	e.T.Helper()
	workspace := e.Workspace
	if e.mayAttach(args) {
		variable, stop := e.attach(args)
		defer stop()
		workspace = workspace.With(variable)
	}
	result, err := workspace.Run(e.T.Context(), args...)
	if err != nil {
		e.T.Fatalf("%v: %v\n%s", args, err, result.Output)
	}
	return result.Output, result.ExitCode
}

// Apply makes hcl the configuration and applies it. The next plan must be empty.
func (e *Env) Apply(hcl string, flags ...string) Output {
	e.T.Helper()
	out := e.ApplyOnly(hcl, flags...)
	e.Exits(0, "plan", "-detailed-exitcode")
	return out
}

// ApplyOnly is Apply without the plan, for setting a test's scene.
func (e *Env) ApplyOnly(hcl string, flags ...string) Output {
	e.T.Helper()
	e.File("main.tf", hcl)
	return e.Exits(0, append([]string{"apply", "-auto-approve"}, flags...)...)
}

// ApplyFails applies hcl and requires an error.
func (e *Env) ApplyFails(hcl string, flags ...string) Output {
	e.T.Helper()
	e.File("main.tf", hcl)
	return e.Exits(1, append([]string{"apply", "-auto-approve"}, flags...)...)
}

// PlanIsEmpty plans hcl and requires no change.
func (e *Env) PlanIsEmpty(hcl string, flags ...string) Output {
	e.T.Helper()
	return e.plan(0, hcl, flags)
}

// PlanChanges plans hcl and requires a change.
func (e *Env) PlanChanges(hcl string, flags ...string) Output {
	e.T.Helper()
	return e.plan(2, hcl, flags)
}

// PlanFails plans hcl and requires an error.
func (e *Env) PlanFails(hcl string, flags ...string) Output {
	e.T.Helper()
	return e.plan(1, hcl, flags)
}

func (e *Env) plan(code int, hcl string, flags []string) Output {
	e.T.Helper()
	e.File("main.tf", hcl)
	return e.Exits(code, append([]string{"plan", "-detailed-exitcode"}, flags...)...)
}

// Destroy destroys everything, and requires that nothing is left in the region.
func (e *Env) Destroy() Output {
	e.T.Helper()
	out := e.Exits(0, "destroy", "-auto-approve")
	a := e.AWS
	left := slices.Concat(a.Endpoints(), a.Configs(), a.Models(), a.Components(), a.ScalableTargets(), a.Profiles(), a.Domains())
	if len(left) > 0 {
		e.T.Fatalf("left after destroy: %v\n%s", left, out.Text)
	}
	Equal(e.T, "alarms after destroy", a.Alarms(), e.usersAlarms)
	return out
}

// Ending is how an apply is cut short.
type Ending int

// The endings.
const (
	CtrlC        Ending = iota // Terraform stops the provider and saves state
	Kill                       // Terraform and the provider die at once
	PatientCtrlC               // as CtrlC, but the simulator's transitions go on once the provider has noticed
)

// Interrupt applies hcl, and ends the run once the first call that at accepts has
// taken effect, before its reply. From then on the simulator's transitions stand
// still until release is called.
func (e *Env) Interrupt(hcl string, ending Ending, at func(simulator.Call) bool, flags ...string) (out Output, release func()) {
	e.T.Helper()
	e.File("main.tf", hcl)
	if ending == Kill { // or Terraform could be in the middle of saving the state of another resource
		flags = append(flags, "-parallelism=1")
	}
	cmd := e.Command(e.T.Context(), append([]string{"apply", "-auto-approve"}, flags...)...)
	var text bytes.Buffer
	cmd.Stdout, cmd.Stderr = &text, &text

	var once sync.Once
	reached, ended := make(chan func(), 1), make(chan struct{})
	remove := e.Sim.Intercept(func(c simulator.Call) (fault *simulator.Fault) {
		if at(c) {
			once.Do(func() {
				fault = &simulator.Fault{Then: func() {
					reached <- e.Sim.Hold()
					<-ended
				}}
			})
		}
		return fault
	})
	defer remove()
	e.Must(cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case release = <-reached:
	case <-exited:
		e.T.Fatalf("the apply ended before the call that should interrupt it:\n%s", &text)
	}
	answer := sync.OnceFunc(func() { close(ended) })
	defer answer()
	switch ending {
	case Kill:
		e.Must(cmd.Cancel())
	case CtrlC:
		e.Must(cmd.Process.Signal(os.Interrupt))
		answer()
	case PatientCtrlC: // the provider makes another call only once the signal has had it give up the one that is held
		defer e.Sim.Intercept(func(simulator.Call) *simulator.Fault {
			release()
			return nil
		})()
		e.Must(cmd.Process.Signal(os.Interrupt))
	}
	<-exited
	return Output{t: e.T, Text: text.String()}, release
}

// On accepts the calls of one operation.
func On(operation string) func(simulator.Call) bool {
	return func(c simulator.Call) bool { return c.Operation == operation }
}

// Inject gives a fault to the first n calls of an operation.
func (e *Env) Inject(operation string, n int, fault *simulator.Fault) {
	var mu sync.Mutex
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		mu.Lock()
		defer mu.Unlock()
		if c.Operation != operation || n == 0 {
			return nil
		}
		n--
		return fault
	})
}

// ReleaseAfter calls release once an operation has been called n more times.
func (e *Env) ReleaseAfter(operation string, n int, release func()) {
	target := e.Sim.Count(operation) + n
	e.Sim.Intercept(func(c simulator.Call) *simulator.Fault {
		if c.Operation == operation && e.Sim.Count(operation) >= target {
			release()
		}
		return nil
	})
}
