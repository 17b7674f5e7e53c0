package hooks_test

import (
	"encoding/json"
	"fmt"

	"github.com/capi-runtime/runtime-sdk/exp/runtime/hooks"
)

// A handler that blocks has done its work, so its status is Success.
func ExampleCommonRetryResponse() {
	blocked := hooks.CommonRetryResponse{
		CommonResponse:    hooks.CommonResponse{Status: hooks.StatusSuccess, Message: "the backup is running"},
		RetryAfterSeconds: 30,
	}
	wire, err := json.Marshal(blocked)
	fmt.Println(string(wire), err)
	// Output: {"status":"Success","message":"the backup is running","retryAfterSeconds":30} <nil>
}
