// The address holds a list's filters and what is open over it: #chains/KEY?model=m&search=paris
function readAddress() {
  const [, name, key, query] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/);
  const decoded = key && new URLSearchParams(`key=${key}`).get("key"); // which forgives a mangled link
  return { name, key: decoded, state: Object.fromEntries(new URLSearchParams(query)) };
}

function addressOf(name, state, key) {
  const query = String(new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
  return `#${name}${key ? `/${encodeURIComponent(key)}` : ""}${query && `?${query}`}`;
}
