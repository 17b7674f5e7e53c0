package conformance

import "github.com/capi-runtime/runtime-sdk/internal/templatepatch"

// rule is a kind of finding. Its name is part of the JSON output, so it stays.
type rule struct {
	severity   Severity
	name, mend string
}

func (r rule) withMend(mend string) rule {
	r.mend = mend
	return r
}

var (
	certificateHost      = rule{Error, "certificate-host", "Add the name that callers use to the certificate's DNS names: for a Service, <name>.<namespace>.svc."}
	certificateExpired   = rule{Error, "certificate-expired", "Issue a new certificate, and see that the server reloads it."}
	certificateUntrusted = rule{Error, "certificate-untrusted", "Put the CA that signed it in the ExtensionConfig's caBundle, or pass it as --ca-file."}
	certificateExpiring  = rule{Warning, "certificate-expiring", "Renew it, or see that something will, and that the server reloads it."}

	noAnswer        = rule{Error, "no-answer", "Look at the extension's log. Every request needs HTTP 200 and a JSON answer within the timeout."}
	redirect        = rule{Error, "redirect", "Serve the exact path, with no trailing slash: callers follow no redirect."}
	pathWithoutName = rule{Error, "path-without-name", "End the path in the handler's name: /<group>/<version>/<hook in lower case>/<handler>."}
	pathNotServed   = rule{Error, "path-not-served", "Serve POST at that path, below any prefix of the URL. The hook's name is in lower case."}
	failureAsError  = rule{Error, "failure-as-http-error", "Send Failure with HTTP 200. Any other code counts as no answer, which failurePolicy Ignore skips."}
	slow            = rule{Warning, "slow", "Start long work in the background, and block with retryAfterSeconds until it is done."}

	invalidJSON    = rule{Error, "invalid-json", "Answer with one JSON object, written by a JSON library. A patch is a JSON document in base64."}
	missingStatus  = rule{Error, "missing-status", `Add "status": "Success" or "status": "Failure" to every answer.`}
	schemaMismatch = rule{Error, "schema", "Follow the schema that runtime-sdk openapi prints."}
	unknownField   = rule{Warning, "unknown-field", "Check its spelling against runtime-sdk openapi: callers ignore it."}
	misspeltRetry  = rule{Error, "misspelt-retry", "Name it retryAfterSeconds: as it is, callers ignore it and the gate stays open."}
	cannotBlock    = rule{Error, "cannot-block", "Block in a hook that can, or answer Failure to be called again."}
	negativeRetry  = rule{Error, "negative-retry", "Send 0 to pass, or a positive number to block."}
	longMessage    = rule{Warning, "long-message", "Keep it under 1 KiB, and put the rest in the extension's log."}
	refusedSample  = rule{Warning, "refused-sample", "If that is right for a fake Cluster, pass --cluster, --request or --setting to check the rest."}

	invalidDiscovery = rule{Error, "invalid-discovery", "Correct the Discovery answer: until then, callers reject the whole extension."}
	duplicateName    = rule{Error, "duplicate-name", "Give each handler a name of its own, even across hooks."}
	invalidTimeout   = rule{Error, "invalid-timeout", "Ask for 30 seconds at most. For longer work, block with retryAfterSeconds."}
	noHandlers       = rule{Warning, "no-handlers", "List each handler in the Discovery answer, or it is never called."}
	stockRejects     = rule{Error, "stock-rejects", "Offer a caller that sends no list of hooks only stock's hooks, as stock spells them, at v1alpha1."}
	hiddenFromStock  = rule{Warning, "hidden-from-stock", "Offer it at v1alpha1 to a caller that sends no list of hooks, or stock skips this handler."}
	uncheckedHook    = rule{Warning, "unchecked-hook", "If the hook is your own, test it with the runtimetest package."}
	deprecatedHook   = rule{Warning, "deprecated-hook", "Move the handler to the newer version."}

	unstableMessage = rule{Error, "unstable-message", "Leave out times, counters and random IDs: each new message is a write to the Cluster and another reconcile."}
	unstablePatch   = rule{Error, "unstable-patch", "Compute patches from the request alone, and sort what comes from a map or a set: each change replaces Machines."}
	unstableAnswer  = rule{Warning, "unstable-answer", "Give equal requests equal answers, and sort what comes from a map or a set."}
	patchFails      = rule{Error, "patch-does-not-apply", "Patch the item with that uid as it was sent: add needs the parent to exist, and replace the field itself."}
	patchDropped    = rule{Error, "patch-dropped", "Change only " + templatepatch.Carried + ", and not a control plane's version or replicas."}
	noPatches       = rule{Warning, "no-patches", "Pass --request with templates that it patches, or give its variables an example."}
	needsTopology   = rule{Warning, "needs-topology", "Allow for a Cluster with no spec.topology: this SDK's manager calls lifecycle hooks for those too."}
)
