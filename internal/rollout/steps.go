package rollout

import "context"

// phases says which phase each step belongs to. The others stay in the phase that they find.
var phases = map[Step]Phase{
	Prepare: Preparing, Prove: Proving, Create: Switching, Switch: Switching, Verify: Verifying, Watch: Watching,
	TurnBack: Reverting, Reassemble: Reverting, Revert: Reverting, Restore: Restoring, Adjust: Restoring, Sweep: Sweeping,
}

// stepper is how a step is done.
type stepper struct {
	// doing words it for those who follow.
	doing string
	// intend, if set, only reads. It puts in the record what do is about to change, and says whether the record has to be saved.
	intend func(context.Context) (save bool, err error)
	do     func(context.Context) error
	// unrecorded, if set, is why the step is refused if the record cannot be saved.
	unrecorded string
	// findable says that what the step makes is found by its name, where the tags have no room for the record.
	findable bool
}

func (m *Machine) steppers() map[Step]stepper {
	always := func(context.Context) (bool, error) { return true, nil }
	const lostSight = " could not be recorded in its tags first, so a killed process would leave that behind"
	return map[Step]stepper{
		Wait:     {doing: "waiting for SageMaker to finish", do: m.wait},
		TakeOver: {doing: "taking it over", do: m.takeOver},
		Prepare:  {doing: "preparing the rollout", intend: m.chooseTarget, do: m.prepare},
		CreateAlarms: {doing: "creating the alarms that watch it", intend: m.noteAlarms, do: m.createAlarms,
			unrecorded: "its alarms" + lostSight, findable: true},
		CreateAbortAlarm: {doing: "creating the alarm that can abort it", intend: m.noteAbortAlarm, do: m.createAbortAlarm},
		Abort:            {doing: "aborting the update that is no longer wanted", intend: m.noteAbort, do: m.abort},
		TurnBack:         {doing: "looking for the way back", do: m.turnBack},
		Refuse:           {doing: "not rolling out a release that has been withdrawn", do: m.refuse},
		Prove: {doing: "testing a candidate", intend: m.noteCandidate, do: m.prove,
			unrecorded: "its candidate" + lostSight, findable: true},
		DeleteCandidate: {doing: "deleting the candidate", do: m.deleteCandidate},
		Create:          {doing: "creating it", do: m.create},
		MoveScaling: {doing: "deregistering its autoscaling for the update", intend: m.saveScaling, do: m.deregisterScaling,
			unrecorded: "its autoscaling has to be deregistered for this update, and was not, because a killed process would lose it. " +
				"It could not be saved in AWS first"},
		PlaceStandIn: {doing: "re-creating its deleted endpoint configuration", intend: m.noteStandIn, do: m.placeStandIn},
		Switch:       {doing: "moving the traffic to the new model", intend: m.noteSwitch, do: m.switchOver},
		Diagnose:     {doing: "finding out why the update has failed", do: m.explainUpdate},
		Verify:       {doing: "checking what serves", do: m.verify},
		Watch:        {doing: "watching its limits", do: m.watch},
		Reassemble:   {doing: "putting the previous configuration together again", intend: m.noteOrders, do: m.reassemble},
		Revert:       {doing: "going back", intend: m.noteRevert, do: m.revert},
		Restore:      {doing: "restoring its scaling", do: m.restore},
		Adjust:       {doing: "setting counts and weights", intend: m.planResize, do: m.adjust},
		DeleteAlarms: {doing: "deleting its alarms", do: m.deleteAlarms},
		Keep:         {doing: "keeping the previous release", do: m.keep},
		Sweep:        {doing: "cleaning up", intend: m.endHolds, do: m.sweep},
		Claim:        {doing: "tagging it as created", do: m.claim},
		HandOver: {doing: "handing it over", intend: always, do: m.handOver,
			unrecorded: "it is to be deleted here and created under another address, and was kept. " +
				"Add a moved block. Without one, the provider has to tag it for the other resource to take over, and could not"},
		Delete: {doing: "deleting it", do: m.delete},
	}
}
