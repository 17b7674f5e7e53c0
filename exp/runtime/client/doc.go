// Package client calls the extensions that a registry lists: it selects handlers, converts the request to each
// one's version, calls them with timeouts and backoff, and aggregates their answers.
//
// A nil error with a positive RetryAfterSeconds means blocked. An error never means passed:
//
//	resp, err := client.CallAll(ctx, rc, v1alpha1.BeforeClusterCreate, cluster, req)
//	if wait, ok := client.RetryAfter(err); ok {
//		return ctrl.Result{RequeueAfter: wait}, nil
//	}
//	if err != nil {
//		return ctrl.Result{}, err
//	}
//	if resp.RetryAfterSeconds > 0 {
//		return ctrl.Result{RequeueAfter: time.Duration(resp.RetryAfterSeconds) * time.Second}, nil
//	}
package client
