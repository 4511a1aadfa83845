# Scene graphs from pictures.
scene_graph_reports = list
