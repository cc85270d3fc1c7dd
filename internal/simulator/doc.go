// Package simulator is a stateful local stand-in for Amazon SageMaker and the services around it.
// It follows AWS's API models, its documentation and users' reports, and has never been compared
// with AWS itself. It shares no code with the provider and is never linked into it.
//
// One URL serves every service, in its real wire protocol:
//
//   - SageMaker: models, endpoint configurations, endpoints, inference components, model packages
//     and their groups, domains, user profiles, spaces, apps, tags, and InvokeEndpoint.
//   - Application Auto Scaling: SageMaker targets, their tags, policies and scheduled actions.
//   - CloudWatch: metric alarms, over RPC v2 CBOR, JSON 1.0 and Query.
//   - CloudWatch Logs: DescribeLogStreams and GetLogEvents.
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
//	image           forbidden    cannot be pulled from ECR
//	image           multiarch    has an unsupported manifest
//	model data URL  missing      is not found at CreateModel
//	model data URL  forbidden    cannot be read at CreateModel
//	model data URL  vanishing    is gone when it is deployed, and no log is written
//	execution role  nonexistent  is refused
//	Studio role     failing      ends the create Failed, or the update Update_Failed
//	app image ARN   broken       ends the app Failed
//
// Go callers also have [Simulator.Intercept], [Simulator.Deny], [Simulator.Hold] and the methods of Region.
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
// There is no traffic and there are no metrics: only SetAlarmState moves an alarm (which then runs
// the first step of its step policies), and target tracking, scheduled actions and managed instance
// scaling never act. A deployment policy's waits take no time, and an alarm's rollback starts when
// the update would have ended. Nothing looks into S3, ECR, KMS or a VPC, and IAM is only a list of
// actions. A component has to fit one instance, judged by the type's name, whatever else runs
// there. Deleted apps stay visible for ever.
package simulator
