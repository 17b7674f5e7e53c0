// Package patches helps to write the handlers of DiscoverVariables, GeneratePatches and ValidateTopology.
//
// Describe each kind of template with For, in a Go type that needs only the fields that you read or change, and
// change it in place. Generate turns the changes into small JSON patches that are the same for equal requests.
// Fields that the type lacks are left as they are, and a template that cannot be decoded is an error.
//
// Declare a variable with SchemaFor, and read it with Get.
package patches
