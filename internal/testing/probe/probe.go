// Package probe asks an AWS account about each behaviour that the provider assumes, or handles either way.
package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/sagemaker"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/testing/sweep"
)

// Settings say what the probe may use in the account.
type Settings struct {
	Role, Image, Artifact string
	// Without the rest, some questions are not asked. Both the caller and SageMaker can assume SecondRole.
	VPC, Subnet, SecondRole string
}

const (
	// AskingLimit bounds the questions, and cleaningLimit the clean-up after them.
	AskingLimit   = 90 * time.Minute
	cleaningLimit = 120 * time.Minute

	pollInterval = 3 * time.Second
)

// probe is one run.
type probe struct {
	Settings
	config     aws.Config
	sageMaker  *sagemaker.Client
	scaling    *aas.Client
	cloudWatch *cloudwatch.Client
	// prefix starts the name of all that it creates.
	prefix string

	mu      sync.Mutex
	answers map[*Question]Answer
}

// story asks questions that share objects. Those that it does not get to are put down to its error.
type story struct {
	play func(context.Context) error
	asks []*Question
}

// Run asks every question, and deletes what it has made, however it ends. cleaning is called when that begins.
// An error says that something is left.
func Run(ctx context.Context, config aws.Config, s Settings, cleaning func()) (report Report, err error) {
	p := &probe{
		Settings: s, config: config, prefix: sweep.Prefix + "probe-" + strings.ToLower(rand.Text()[:6]) + "-", answers: map[*Question]Answer{},
		sageMaker: sagemaker.NewFromConfig(config), scaling: aas.NewFromConfig(config), cloudWatch: cloudwatch.NewFromConfig(config),
	}
	if _, err := sweep.Find(ctx, config, p.prefix); err != nil {
		return nil, fmt.Errorf("nothing was created, because it could not be found again to be deleted: %s", p.anonymous(apierr.Explain(err)))
	}
	asking, stop := context.WithTimeout(ctx, AskingLimit)
	defer stop()
	var stories sync.WaitGroup
	for _, s := range p.stories() {
		stories.Go(func() { p.tell(asking, s) })
	}
	stories.Wait()

	cleaning()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleaningLimit)
	defer cancel()
	if err := sweep.All(ctx, config, p.prefix); err != nil {
		return p.report(), fmt.Errorf("something is left, and may be billed. Run `make sweep`: %s", p.anonymous(err.Error()))
	}
	return p.report(), nil
}

func (p *probe) stories() []story {
	unprovokable := func(context.Context) error { return errors.New("no call brings an endpoint into either status") }
	return []story{
		{p.definitions, []*Question{lowerCaseARNs, namesInErrors, reverseVariants, tagsOfMissing, fillsValues, dropsEmptyBlocks, emptyPages}},
		{p.denial, []*Question{denialComesFirst, denialBeforeName}},
		{unprovokable, []*Question{impairedUpdates}},
		{p.updates, []*Question{
			quotaIgnoresOld, badAlarmRollsBack, readsShowUpdate, listsShowUpdate, tagsInMidUpdate, newNameEarly, rollingBackStatus, emptyReason,
			refusesRetain, lateReasonReset, forgetsPolicy, refusesSecondDrop,
		}},
		{p.autoscaling, []*Question{scalingBlockCode, newPolicyARNWorks, scaleOutSurvives, standInWorks}},
		{p.baking, []*Question{noSeriesByConfig, noModelErrors, allAtOnceNoWait}},
		{p.abort, []*Question{ignoresAbort}},
		{p.asyncMetrics, []*Question{asyncByConfig}},
		{p.digests, []*Question{refusesOwnDigest}},
		{p.serverless, []*Question{refusesZeroPC}},
		{p.backlog, []*Question{backlogWakes}},
		{p.components, []*Question{
			refusesWeight, refusesNoCopies, refusesIsolation, oversizedFailsLater, componentIsEchoed, componentStreamName, componentGoesBack,
			refusesPools, refusesHostDelete,
		}},
		{p.studio, []*Question{tagsStudio, emptyListIgnored, roleNeedsStop}},
	}
}

func (p *probe) tell(ctx context.Context, s story) {
	var err error
	defer func() {
		if crash := recover(); crash != nil { // on a reply of a shape that nobody has seen; the clean-up must still come
			err = fmt.Errorf("unexpected reply: %v", crash)
		}
		for _, q := range s.asks {
			p.note(q, Answer{Why: apierr.Explain(cmp.Or(err, errors.New("it did not come up")))})
		}
	}()
	err = s.play(ctx)
}

// note records an answer, unless the question has one.
func (p *probe) note(q *Question, a Answer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, answered := p.answers[q]; !answered {
		p.answers[q] = a
	}
}

func (p *probe) saw(q *Question, holds bool) { p.note(q, Answer{Seen: true, Holds: holds}) }

// sawRefusal answers whether AWS refuses a call, and passes on any other error.
func (p *probe) sawRefusal(q *Question, err error) (refused bool, _ error) {
	refused = isRefusal(err)
	if err != nil && !refused {
		return false, err
	}
	p.note(q, Answer{Seen: true, Holds: refused, Why: apierr.Classify(err).Message})
	return refused, nil
}

// sawAcceptance is sawRefusal for the opposite statement.
func (p *probe) sawAcceptance(q *Question, err error) (accepted bool, _ error) {
	if err != nil && !isRefusal(err) {
		return false, err
	}
	p.note(q, Answer{Seen: true, Holds: err == nil, Why: apierr.Classify(err).Message})
	return err == nil, nil
}

func isRefusal(err error) bool {
	class := apierr.Classify(err)
	return class.Code == "ValidationException" && class.Kind != apierr.Denied
}

// poll calls check until it is done.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for {
		done, err := check()
		if done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// within reports whether check is done in time.
func within(ctx context.Context, limit time.Duration, check func() (done bool, err error)) (inTime bool, _ error) {
	start := time.Now()
	err := poll(ctx, func() (_ bool, err error) {
		inTime, err = check()
		return inTime || time.Since(start)+pollInterval > limit, err
	})
	return inTime, err
}

// errOf drops the reply of a call.
func errOf[Out any](_ *Out, err error) error { return err }
