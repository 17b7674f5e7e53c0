.PHONY: generate-webhooks
generate: generate-webhooks

# go:embed cannot reach into config.
generate-webhooks:
	cp config/webhook/manifests.yaml internal/manifests/lifecycle-webhooks.yaml
	cp config/webhook/extensionconfig.yaml internal/manifests/extensionconfig-webhook.yaml
