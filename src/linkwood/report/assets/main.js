// Unpacks the data and sets up the views that it calls for.

function show(data) {
  const state = new State(data);
  const dendrogram = data.tree && new Dendrogram(state);
  const zoom = data.tree && new Zoom(state, dendrogram);
  const profiles = new Profiles(state);
  state.views = present([
    new Controls(state),
    dendrogram,
    data.tree && new CutLine(state, dendrogram),
    zoom,
    data.scatter && new Scatter(state),
    new ClusterTable(state, profiles),
    data.profile && new ColumnTable(state, profiles),
    new Members(state, zoom),
  ]);
  for (const item of document.querySelectorAll("#subspaces li")) {
    item.prepend(state.palette.chip(Number(item.dataset.label)));
  }
  byId("download").onclick = () => downloadLabels(state);
  state.change({});
  const resizes = new ResizeObserver(() => state.change({}));
  for (const picture of document.querySelectorAll(".picture")) resizes.observe(picture);
  byId("loading").remove();
}

async function start() {
  try {
    show(await unpack(byId("data").textContent));
  } catch (error) {
    byId("loading").textContent = `This browser cannot show the report: ${error.message}`;
    throw error;
  }
}
