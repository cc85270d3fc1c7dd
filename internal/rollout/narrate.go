package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/notice"
)

// narrator tells how an update goes while SageMaker has it in hand.
type narrator struct {
	// share is the last that was told.
	share int32
	// glanced is when the limits were last read, or the update was first seen.
	glanced time.Time
	// isGlancing is set while they are read.
	isGlancing bool
}

// narrate is given each read of a wait.
func (m *Machine) narrate(ctx context.Context, live *catalog.Live) {
	if !live.IsRollingOut() || m.Record.Phase != Switching {
		return
	}
	if share := live.NewShare(); share != 0 && share != m.share {
		m.share = share
		notice.Progress(ctx, fmt.Sprintf("%s: the new model has %d%% of the traffic", m.subject.Ref, share))
	}
	if m.glanced.IsZero() {
		m.glanced = time.Now()
	}
	if (m.share != 0 || live.Component != nil) && time.Since(m.glanced) >= time.Minute {
		m.glance(ctx)
	}
}

// glance reports how the target keeps its limits.
func (m *Machine) glance(ctx context.Context) {
	if !m.stages.Watched || !m.policy().HasLimits() {
		return
	}
	w := m.watchOf(m.policy(), m.update.Guarded.Watched)
	w.Began, m.isGlancing = m.Record.Began, true
	w.Glance(ctx, m.update.Config)
	m.glanced, m.isGlancing = time.Now(), false
}

// tellServing is for the end of an update.
func (m *Machine) tellServing(ctx context.Context) {
	if m.narrator = (narrator{}); m.status() == InService {
		notice.Progress(ctx, fmt.Sprintf("%s: revision %s has all the traffic", m.subject.Ref, m.Record.Serving.Revision))
	}
}
