// The component that this frame belongs to, as mount.js describes it.

export const { gradio } = frameElement;

// Before storage.js reads it: two searches in one host must not share what they store.
document.documentElement.dataset.storageScope = gradio.storageScope;
