// The search page's only way to the server: requests, uploads, downloads and pictures' addresses.
//
// A request returns the reply's JSON, or throws an Error with a `message` for the person and the
// HTTP `status`. A "view" is all that the page shows of one dialogue, and a "position" is the
// {id, step, version} of a view.

import { download, queryString, requestJson } from "../../common/net.js";
import { browserToken } from "../../common/storage.js";
import * as home from "./home.js";

const visitor = browserToken("cirplant-visitor");
const headers = { "x-visitor": visitor };

function get(route, query) {
  return requestJson(`api/${route}${query ? queryString(query) : ""}`, { headers });
}

function post(route, json) {
  return requestJson(`api/${route}`, { headers, method: "POST", json });
}

function remove(route) {
  return requestJson(`api/${route}`, { headers, method: "DELETE" });
}

// The collection

export const describeCollection = () => get("collection");
export const isUsedForResearch = () => get("research");
export const listLeftOutFiles = (offset) => get("left-out", { offset });
export const listSubfolders = (folder) => get("folders", { folder });
export const listFilterChoices = () => get("filters");
export const listCompletions = (text) => get("completions", { text });
export const listSubsets = ({ first, count }) => get("subsets", { first, count });
export const estimateTraining = () => get("training");
export const startTraining = () => post("training");
export const startCloserLook = () => post("closer-look");

export function browse({ folder, after, before, place, offset, count }) {
  return get("browse", { folder, after, before, place, offset, count });
}

// Pictures

export const describePicture = ({ id }) => get("info", { id });
export const thumbnailAddress = (picture) => home.pictureSource(picture.thumbnail);

// Only the thumbnail of an offline picture can be had, and that must not be kept as its image.
export function imageAddress(picture) {
  return home.pictureSource(picture.offline ? picture.thumbnail : picture.image);
}

// Returns the file's hash, which copies and renamed files share.
export function contentKey(picture) {
  const query = (picture.image ?? picture.thumbnail)?.split("?")[1];
  return new URLSearchParams(query).get("v");
}

// Maps the ids of those pictures that were renamed to the pictures as they are now.
export function findRenamed(held) {
  const pictures = held.map((picture) => ({ id: picture.id, hash: contentKey(picture) }));
  return post("renamed", { pictures });
}

export async function downloadPicture(picture) {
  const address = picture.upload ? picture.image : `api/save${queryString({ id: picture.id })}`;
  await download(address, "upload.jpg");
}

// Dialogues. `beside` is the key of a second composer, for Compare.

// These lead back to a reference that was picked before.
const RETRACING_COMMANDS = ["undo", "redo", "go"];

function isPick(command, before, after) {
  const { reference } = after;
  if (!reference?.image || reference.upload) return false;
  if (command.do === "pick") return true;
  // Words such as "like 2 but at night" pick too, as does opening a subset.
  return reference.id !== before.reference?.id && !RETRACING_COMMANDS.includes(command.do);
}

export async function startDialogue(referenceAndSettings) {
  const view = await post("dialogues", referenceAndSettings);
  if (view.reference) home.notePick(view);
  return view;
}

export function readDialogue({ id, step, version }, beside) {
  return get(`dialogues/${encodeURIComponent(id)}`, { step, version, beside });
}

// The command names the step that it was given from, and the server branches there.
export async function sendCommand(seenView, command, beside) {
  const { id, step, version } = seenView;
  const view = await post(`dialogues/${id}`, { step, version, beside: beside || null, ...command });
  if (isPick(command, seenView, view)) home.notePick(view);
  return view;
}

// Makes the file the dialogue's next reference. With no position, it starts a dialogue.
export function uploadReference(file, position, beside) {
  const { id, step, version } = position ?? {};
  const query = queryString({ dialogue: id, step, version, beside });
  return requestJson(`api/uploads${query}`, { headers, method: "POST", body: file });
}

// Lets the server prepare for an unsent sentence. Returns the pictures that it would show.
export async function previewSentence(position, text, reword) {
  const { id, step, version } = position ?? {};
  const thumbnails = await post("drafts", { dialogue: id, step, version, text, reword });
  for (const thumbnail of thumbnails) home.prefetchPicture(thumbnail);
  return thumbnails.map((thumbnail) => ({ thumbnail }));
}

// Returns the {id} of a copy that holds only the turns up to this position.
export function snapshotDialogue({ id, step, version }) {
  return post(`dialogues/${id}/snapshots${queryString({ step, version })}`);
}

export async function downloadDialogue({ id, step, version }) {
  const address = `api/dialogues/${id}/export${queryString({ step, version })}`;
  await download(address, "dialogue.json", { headers });
}

// Explanations, of the view at this position even if the dialogue has moved on.

export function listReasons({ id, step, version }, ids, forCompare) {
  return post("reasons", { dialogue: id, step, version, ids, for_compare: forCompare });
}

export function listMarks({ id, step, version }, key) {
  return post("marks", { dialogue: id, step, version, key });
}

// The shortlist

export const readShortlist = () => get("shortlist");
export const setStar = ({ id, starred }) => post("shortlist", { id, starred });
export const forgetMissingStars = () => remove("shortlist/missing");

// For a plain link, so that a large zip goes straight to the disk. A link cannot send a header.
export function shortlistZipAddress({ isPublic }) {
  return `api/shortlist/zip${queryString({ visitor: isPublic ? visitor : null })}`;
}

// Written pairs. Each request returns a listing of the latest `shown` pairs.

export const listPairs = (shown) => get("pairs", { shown });
export const savePair = (pair, shown) => post(`pairs${queryString({ shown })}`, pair);
export const deletePair = (id, shown) => remove(`pairs/${id}${queryString({ shown })}`);
export const restorePair = (id, shown) => post(`pairs/${id}/restore${queryString({ shown })}`);

// Returns the server's notice about the export, or "".
export async function downloadPairs() {
  const response = await download("api/pairs/export", "pairs.zip", { headers });
  return decodeURIComponent(response.headers.get("x-notice") ?? "");
}
