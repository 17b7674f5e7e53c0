package conformance

import "github.com/capi-runtime/runtime-sdk/internal/patch/templatepatch"

// rule is one check. Its name is part of the JSON output, and must never change.
type rule struct {
	severity  Severity
	name, fix string
}

func (r rule) withFix(fix string) rule {
	r.fix = fix
	return r
}

var (
	certificateHost      = rule{Error, "certificate-host", "Add the name that callers use to the certificate's DNS names: for a Service, <name>.<namespace>.svc."}
	certificateExpired   = rule{Error, "certificate-expired", "Issue a new certificate, and make sure that the server reloads it."}
	certificateUntrusted = rule{Error, "certificate-untrusted", "Put the CA that signed it in the ExtensionConfig's caBundle, or pass it as --ca-file."}
	certificateExpiring  = rule{Warning, "certificate-expiring", "Renew it or set up automatic renewal, and make sure that the server reloads it."}

	noAnswer        = rule{Error, "no-answer", "Look at the extension's log. Every request needs HTTP 200 and a JSON answer within the timeout."}
	redirect        = rule{Error, "redirect", "Serve the exact path, with no trailing slash: callers do not follow redirects."}
	pathWithoutName = rule{Error, "path-without-name", "End the path in the handler's name: /<group>/<version>/<hook in lower case>/<handler>."}
	pathNotServed   = rule{Error, "path-not-served", "Serve POST at that path, below any prefix of the URL. The hook's name is in lower case."}
	failureAsError  = rule{Error, "failure-as-http-error", "Send Failure with HTTP 200. Any other code counts as no answer, which failurePolicy Ignore skips."}
	slow            = rule{Warning, "slow", "Start long work in the background, and block with retryAfterSeconds until it is done."}

	invalidJSON     = rule{Error, "invalid-json", "Answer with one JSON object, written by a JSON library. A patch is a JSON document in base64."}
	missingStatus   = rule{Error, "missing-status", `Add "status": "Success" or "status": "Failure" to every answer.`}
	schemaMismatch  = rule{Error, "schema", "Follow the schema that runtime-sdk openapi prints."}
	unknownField    = rule{Warning, "unknown-field", "Callers ignore this field. Compare its spelling with the output of runtime-sdk openapi."}
	misspelledRetry = rule{Error, "misspelt-retry", "Name it retryAfterSeconds. Callers ignore any other name, so the hook does not block."}
	cannotBlock     = rule{Error, "cannot-block", "Use a hook that can block, or answer Failure to be called again."}
	negativeRetry   = rule{Error, "negative-retry", "Send 0 to pass, or a positive number to block."}
	longMessage     = rule{Warning, "long-message", "Keep it under 1 KiB, and put the rest in the extension's log."}
	refusedSample   = rule{Warning, "refused-sample", "If Failure is correct for a fake Cluster, pass --cluster, --request or --setting to check the rest."}

	invalidDiscovery   = rule{Error, "invalid-discovery", "Fix the Discovery response. Until then, callers reject the whole extension."}
	duplicateName      = rule{Error, "duplicate-name", "Give each handler a unique name, even if the handlers serve different hooks."}
	invalidTimeout     = rule{Error, "invalid-timeout", "Ask for 30 seconds at most. For longer work, block with retryAfterSeconds."}
	noHandlers         = rule{Warning, "no-handlers", "List each handler in the Discovery answer, or it is never called."}
	upstreamRejects    = rule{Error, "stock-rejects", "If the Discovery request has no list of hooks, offer only the hooks of upstream Cluster API, with their exact names, at v1alpha1."}
	hiddenFromUpstream = rule{Warning, "hidden-from-stock", "If the Discovery request has no list of hooks, offer this handler at v1alpha1. Otherwise upstream Cluster API never calls it."}
	uncheckedHook      = rule{Warning, "unchecked-hook", "If the hook is your own, pass its OpenAPI document as --openapi."}
	noRequest          = rule{Warning, "no-request", "Fix the handlers and patches that come before this one, or pass --request."}
	unusedRequest      = rule{Warning, "unused-request", "Check the request's kind. A request of your own hook also needs the apiVersion of its handler."}
	deprecatedHook     = rule{Warning, "deprecated-hook", "Move the handler to the newer version."}

	unstableMessage = rule{Error, "unstable-message", "Leave out times, counters and random IDs: each new message is a write to the Cluster and another reconcile."}
	unstablePatch   = rule{Error, "unstable-patch", "Compute patches from the request alone, and sort what comes from a map or a set: each change replaces Machines."}
	unstableAnswer  = rule{Warning, "unstable-answer", "Return the same response for the same request, and sort what comes from a map or a set."}
	patchFails      = rule{Error, "patch-does-not-apply", "Write the patch for the item with that uid, as it was sent. For add, the parent must exist. For replace, the field must exist."}
	patchDropped    = rule{Error, "patch-dropped", "Change only " + templatepatch.KeptFields + ". Of a control plane, leave the fields that its topology sets."}
	noPatches       = rule{Warning, "no-patches", "Pass --cluster with a ClusterClass whose templates it patches, or give its variables an example."}
	needsTopology   = rule{Warning, "needs-topology", "Handle a Cluster with no spec.topology: this SDK's manager calls lifecycle hooks for those too."}

	invalidPlan        = rule{Error, "invalid-plan", "List a version for each minor release up to the requested one, and end with that. In Go, use upgradeplan.Generate."}
	invalidVariable    = rule{Error, "invalid-variable", "Fix the definition. Until then, no ClusterClass that uses this handler becomes ready."}
	uncheckedVariables = rule{Warning, "unchecked-variables", "Declare fewer or simpler variables in one handler."}
)

// leavesUnchecked has the warnings that say that something could not be checked.
var leavesUnchecked = []rule{noHandlers, uncheckedHook, noRequest, unusedRequest, refusedSample, noPatches, uncheckedVariables}
