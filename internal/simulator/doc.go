// Package simulator is a stateful local stand-in for Amazon SageMaker and the services around it.
// It follows AWS's API models, its documentation and users' reports, and has never been compared
// with AWS itself. It shares no code with the provider and is never linked into it.
//
// One URL serves every service, in its real wire protocol:
//
//   - SageMaker: models, endpoint configurations, endpoints, inference components, model packages
//     and their groups, the public hub, domains, user profiles, spaces, apps, tags, and the three ways to invoke.
//   - Application Auto Scaling: SageMaker targets, their tags, policies and scheduled actions.
//   - CloudWatch: the metrics of invocations, metric alarms and their history, over RPC v2 CBOR, JSON 1.0 and Query.
//   - CloudWatch Logs: DescribeLogStreams and GetLogEvents.
//   - S3: GetObject, for what asynchronous endpoints write; HeadObject, ListObjectsV2 and PutObject, for artifacts.
//   - ECR: PutImage, which moves a tag.
//   - STS: GetCallerIdentity, AssumeRole and AssumeRoleWithWebIdentity.
//
// Signatures are not checked; the credential scope selects the [Region]. All objects belong to
// [Account], whichever role the caller assumed. Nothing runs in the background: each call, and each
// method of a Region, first ends the transitions whose [Durations] are up.
//
// # Failures
//
// A word in an argument asks for a failure, so that it can be tried from any client:
//
//	image           broken       fails the health check with a traceback in the log: a create ends
//	                             Failed, an update is rolled back
//	image           unanswering  passes the health check; InvokeEndpoint gives ModelError
//	image           loading      answers its first calls with ModelNotReadyException
//	image           truncating   breaks off a streamed reply after the 200
//	image           faltering    ends a streamed reply with a chunk whose finish_reason is error
//	image           unadaptable  answers as a base, but fails every call to one of its adapters
//	image           cu130        needs CUDA 13: it cannot start on a GPU whose machine image is too old
//	image           flaky        answers every call, but fails a fifth of its customers' requests
//	image           picky        fails any request with 13 in it
//	image           sluggish     answers every call at once, but takes 2 s for its customers
//	image           stuttering   answers every call, but breaks off a fifth of its customers' replies
//	variable        mistyped     passes the health check, like a wrong password; InvokeEndpoint gives ModelError
//	image           forbidden    cannot be pulled from ECR
//	image           multiarch    has an unsupported manifest
//	model data URL  missing      is not found at CreateModel
//	model data URL  forbidden    cannot be read at CreateModel
//	model data URL  vanishing    is gone when it is deployed, and no log is written
//	JumpStart model missing      is not in the hub, which has a made-up model under any other name
//	JumpStart model gated        has a licence, without which CreateModel refuses its artifact
//	JumpStart model drafted      has a second artifact, with a licence of its own
//	execution role  nonexistent  is refused
//	execution role  blind        lacks cloudwatch:DescribeAlarms: an update with alarms is refused, or rolled back
//	Studio role     failing      ends the create Failed, or the update Update_Failed
//	app image ARN   broken       ends the app Failed
//
// The words for how an image behaves work in an artifact and in a package's name too. Each new fleet pulls again:
// [Region.MoveTag] and [Region.Overwrite] put other bytes behind a tag or a URL. An image that is given by digest stays
// what it was, and so does a fleet that scales out.
//
// A container replies with what it is and what it was sent, or else with SIMULATOR_REPLY from its environment.
// SIMULATOR_LATENCY_MS delays each reply, and SIMULATOR_COLD_START_MS the first. [Simulator.Forward] puts a real
// model server in its place.
//
// # Traffic
//
// Every endpoint and component has customers, but for a component with "candidate" in its name. A deployment
// moves them stage by stage, in whole instances, rounding a percentage up; a package of another account counts as a
// Marketplace one, and moves at once. Their
// requests show in the metrics, which move the alarms on them: in a stage, only if its wait is as long as the alarm's periods.
// [Region.Shares] tells how much of the traffic each model has had.
//
// Go callers also have [Simulator.Intercept], [Simulator.Deny], [Simulator.Hold] and the methods of Region.
// [Region.History] tells who created and deleted each object, and what each fleet ran and when.
//
// # Unconfirmed behaviour
//
// Where AWS might behave in either of two ways, [Quirks] has a switch. These guesses have none:
//
//   - The names of models, configurations and components ignore case, as those of endpoints do.
//   - A Deleting endpoint keeps its name. OutOfService and UpdateRollbackFailed endpoints can be
//     updated and deleted, the latter also to the configuration that it names.
//   - Re-creating an endpoint's deleted configuration under the old name lets it be updated again.
//   - A rolling update needs quota for one batch more; any other needs it for a whole second fleet.
//   - The quotas on one endpoint's instances and on serverless concurrency leave out the old fleet of an update.
//   - A capacity reservation is checked at a create and at a resize, but not at an update.
//   - An endpoint can gain an AsyncInferenceConfig. That it cannot lose one has been reported.
//   - A policy's instance counts are compared with the variant's at UpdateEndpoint only.
//   - RegisterScalableTarget checks every permission that AWS lists for it, the service-linked role's too.
//   - CreateModel refuses a ModelDataSource beside a ModelDataUrl, and an image that is no image reference.
//   - Deleting a component deregisters its scalable target. An adapter shows its base's copies.
//   - A component's log streams are named like an endpoint's. A missing log group is ResourceNotFoundException.
//   - ListTags returns 25 tags a page unless asked for more.
//   - UpdateDomain to VpcOnly needs SubnetIds with it, and tolerates the VpcId that the domain has.
//
// # Made-up texts
//
// The messages for a missing or existing model, configuration or endpoint, a busy or failed
// endpoint or component, the configuration in use, the scaling block, roles, S3, ECR, quotas,
// capacity, constraint violations, an endpoint's health check, a component without capacity, and
// Studio's blocked deletes and updates have been seen from AWS, some only in part. Every other
// message is made up, as is all that containers log and answer. Clients must not match on those.
//
// # Not simulated
//
// Calls do not count in the metrics. An alarm keeps its state until the traffic changes, or until
// SetAlarmState, and one that treats missing data as breaching goes off unless its metric is AWS's; going off runs the first step of
// its step policies. Target tracking, scheduled actions and
// managed instance scaling never act. During a deployment, calls reach the old fleet. A forwarded model gets
// no customers' requests, and counts as healthy under load. Nothing looks into KMS or a VPC, and IAM is only a list of
// actions, checked on the one resource that a call is about.
// A component has to fit one instance, judged by the type's name, whatever else runs
// there. Deleted apps stay visible for ever.
package simulator
