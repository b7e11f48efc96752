// Each label has a separate localStorage entry, so that two open tabs cannot overwrite each other's labels.
// Changing the format of a key or value would make reviewers' saved marks unreadable.
//
//   [corpus, reviewer, item key]    marks: a count by category name. {} means reviewed without errors.
//   [corpus, reviewer, "position"]  the key of the reviewer's current item
//   [corpus, reviewer, "exported"]  the marks in the reviewer's last export, by item key
//   [corpus, "reviewer"]            in sessionStorage the tab's reviewer; in localStorage the default for a new tab
//   ["reviewer"], [corpus, "place"] read only: the reviewer and position that earlier versions shared between tabs
const buildStorageKey = (keyParts) => JSON.stringify(["faithsum", ...keyParts]);

// Accessing `window[storageName]` throws if the browser blocks site data, and `setItem` throws if the quota is full.
// `unsavedValues` has the entries that could not be written, so that they can still be exported.
function createStore(storageName) {
  const unsavedValues = new Map();
  return {
    unsavedValues,
    loadValue(...keyParts) {
      const storageKey = buildStorageKey(keyParts);
      if (unsavedValues.has(storageKey)) return unsavedValues.get(storageKey);
      try {
        return JSON.parse(window[storageName].getItem(storageKey));
      } catch {
        return null;
      }
    },
    storeValue(value, ...keyParts) {
      const storageKey = buildStorageKey(keyParts);
      try {
        if (value === null) window[storageName].removeItem(storageKey);
        else window[storageName].setItem(storageKey, JSON.stringify(value));
        unsavedValues.delete(storageKey);
      } catch {
        unsavedValues.set(storageKey, value);
      }
    },
  };
}

const { loadValue, storeValue, unsavedValues } = createStore("localStorage");
const tabStore = createStore("sessionStorage");
