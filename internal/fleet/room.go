package fleet

import (
	"context"

	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/apierr"
	"github.com/tfsagemaker/terraform-provider-sagemaker/internal/catalog"
)

// A candidate counts against the account's quota until SageMaker has finished deleting it. Nothing waits for that until the
// quota refuses a call, which may be for any fleet of the run.

// NoteLeaving is told of each candidate whose deletion was not waited for.
func (r *Region) NoteLeaving(candidate *catalog.Live) {
	r.leaving.Store(Deletion{Ref: candidate.Ref, Created: candidate.Created}, true)
}

// Room waits for the room that candidates leave, once for each of them. The zero value is ready.
type Room struct{ awaited map[Deletion]bool }

// IsMade reports whether a refused call is worth repeating: the quota has refused it, and a candidate has gone since.
func (room *Room) IsMade(ctx context.Context, in *Region, refusal error) (isMade bool) {
	if !apierr.Is(refusal, apierr.Quota) {
		return false
	}
	if room.awaited == nil {
		room.awaited = map[Deletion]bool{}
	}
	for d := range in.leaving.All {
		if !room.awaited[d] {
			room.awaited[d] = true
			isMade = in.awaitGone(ctx, d) == nil || isMade
		}
	}
	return isMade
}
