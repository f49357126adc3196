import random
import re

import pytest

from outrider.api import find
from outrider.find.flows.addresses import ANY, agreement, segments
from outrider.find.flows.question import read_question
from support import paths

# Each folder is a small application in another framework, with words of its own.
APPLICATIONS = {
    "notes/web/Editor.tsx": """import { createNote } from './api'

export function Editor() {
  const onSave = () => {
    createNote('text')
  }
  return <button onClick={onSave}>Save</button>
}
""",
    "notes/web/api.ts": """import axios from 'axios'

export function createNote(text: string) {
  return axios.post('/api/notes', { text })
}

export function renameNote(id: string) {
  return fetch(`/api/notes/${id}/title`, {
    method: 'PUT',
  })
}

export function archiveTheNote() {
  return noteServiceClient.archiveNote({})
}
""",
    "notes/go.mod": "module example.com/notes\n",
    "notes/server/routes.go": """package server

import "net/http"

func Routes(mux *http.ServeMux, s *Service) {
	mux.HandleFunc("GET /api/notes", s.listNotes)
	mux.HandleFunc("POST /api/notes", s.addNote)
	mux.HandleFunc("PUT /api/notes/{id}/title", s.setTitle)
}
""",
    "notes/server/service.go": """package server

import "example.com/notes/store"

type Service struct {
	driver store.Driver
	jobs   chan string
}

func (s *Service) listNotes() {}

func (s *Service) addNote() {
	s.driver.PutNote("text")
}

func (s *Service) setTitle() {
	s.jobs <- "title"
}

func (s *Service) ArchiveNote() {}
""",
    "notes/server/worker.go": """package server

func (s *Service) work() {
	for job := range s.jobs {
		reindexTitle(job)
	}
}

func reindexTitle(job string) {
	queries.TouchTitle(job)
}
""",
    "notes/store/titles.sql": "-- name: TouchTitle :exec\nUPDATE titles SET touched = 1;\n",
    "notes/store/driver.go": "package store\n\ntype Driver interface {\n\tPutNote(text string)\n}\n",
    "notes/store/sqlite.go": """package store

type SQLite struct{}

// PutNote inserts a row.
func (db *SQLite) PutNote(text string) {
	exec("INSERT INTO note VALUES (?)", text)
}
""",
    "notes/store/memory.go": "package store\n\ntype Memory struct{}\n\nfunc (m *Memory) PutNote(text string) {}\n",
    "polls/templates/polls/ballot.html": """<form method="post" action="{% url 'polls:cast' %}"></form>\n""",
    "polls/urls.py": """from django.urls import path
from polls import views

urlpatterns = [
    path("votes/", views.cast_vote, name="cast"),
]
""",
    "polls/views.py": """from polls.tasks import tally


def cast_vote(request):
    check_voter(request)
    tally.delay(request)
    return render(request, "polls/thanks.html")


def check_voter(request):
    pass
""",
    "polls/tasks.py": "@shared_task\ndef tally(request):\n    pass\n",
    "polls/templates/polls/thanks.html": "<p>Thanks</p>\n",
    "kiln/oven.py": "class Oven:\n    def bake(self):\n        self.on_done()\n",
    "kiln/bell.py": "def ring_bell():\n    pass\n\n\noven = Oven(on_done=ring_bell)\n",
    "bills/templates/bill.html": """<form action="{{ url_for('.add_bill') }}" method="post"></form>\n""",
    "bills/web.py": '@main.route("/<project>/add", methods=["POST"])\ndef add_bill():\n    pass\n',
    "pets/templates/petForm.html": '<form method="post">\n</form>\n',
    "pets/PetController.java": """@Controller
@RequestMapping("/pets")
class PetController {
    @GetMapping("/new")
    String blank() {
        return "petForm";
    }

    @PostMapping("/new")
    String admit() {
        events.publishEvent(new PetAdmitted());
        return "redirect:/";
    }
}
""",
    "pets/Mailer.java": "class Mailer {\n    @EventListener\n    void onAdmitted(PetAdmitted event) {\n    }\n}\n",
    "chat/Room.vue": """<template>
  <button @click="speak">Say</button>
</template>
<script>
export default {
  methods: {
    speak() {
      socket.emit("say", this.text, (answer) => {})
    },
  },
}
</script>
""",
    "chat/server.js": """function listen(socket) {
  socket.on("say", async (text) => {
    keepLine(text)
  })
  socket.on("leave", () => {
    forgetLines()
  })
}

function keepLine(text) {}

function forgetLines() {}
""",
    "client/calls.js": """export const openTicket = () => http.post('/tickets')
export const closeTicket = (id) => http.post('/tickets/' + id + '/close')
export const shipParcel = (id) => fetch(`/parcels/${id}/ship`, { method: 'POST' })
export const bookRoom = () => http.post('/api/rooms')
export const lendBook = () => http.post('/books/lend')
export const feedCat = () => http.post('/cats/feed')
export const plantTree = () => http.post('/api/trees')
export const sailBoat = () => http.post('/boats/sail')
export const brewTea = () => http.post('/api/teas')
export const paintWall = () => http.post('/walls/paint')
export const tuneRadio = () => http.post('/radios/tune')
export const payElsewhere = () => http.post('https://example.com/tickets')
""",
    "desk/config/routes.rb": """Rails.application.routes.draw do
  resources :tickets
  post "tickets/:id/close", to: "closings#finish"
end
""",
    "desk/tickets_controller.rb": """class TicketsController < Base
  def create
    Ticket.create(params)
  end
end
""",
    "desk/closings_controller.rb": "class ClosingsController < Base\n  def finish\n  end\nend\n",
    "desk/views/tickets/new.html.erb": "<%= form_with model: @ticket do |form| %>\n<% end %>\n",
    "desk/ticket.rb": "class Ticket < Record\n  after_commit :page_staff\n\n  def page_staff\n  end\nend\n",
    "farm/Barn.tsx": "export function Barn() {\n  api.cows.milk.useMutation()\n}\n",
    "farm/routers/cows.ts": """export const cows = router({
  milk: publicProcedure.mutation(() => {
    fillPail()
  }),
})

function fillPail() {}
""",
    "post/routes.php": "<?php\nRoute::post('/parcels/{parcel}/ship', [ParcelController::class, 'dispatchParcel']);\n",
    "post/ParcelController.php": "<?php\nclass ParcelController {\n    public function dispatchParcel() {}\n}\n",
    "hotel/RoomsController.cs": """[Route("api/[controller]")]
public class RoomsController : ControllerBase
{
    [HttpGet]
    public void Vacancies() {}

    [HttpPost]
    public void Reserve() {}
}
""",
    "library/src/main.rs": """fn app() -> Router {
    Router::new()
        .route("/books/lend", post(check_out))
}

async fn check_out() {}
""",
    "cats/cats.controller.ts": """@Controller('cats')
export class CatsController {
  @Post('feed')
  fillBowl() {}
}
""",
    "park/app/api/trees/route.ts": "export async function POST() {\n  digHole()\n}\n\nfunction digHole() {}\n",
    "port/router.ex": """defmodule Router do
  scope "/boats" do
    post "/sail", BoatController, :cast_off
  end
end
""",
    "port/boat_controller.ex": "defmodule BoatController do\n  def cast_off(conn, _) do\n    conn\n  end\nend\n",
    "cafe/routes/teas.js": "router.post('/', async (request) => {\n  boilWater()\n})\n\nfunction boilWater() {}\n",
    "house/Routes.kt": """fun Route.walls() {
    route("/walls") {
        post("/paint") {
            mixColour()
        }
    }
}

fun mixColour() {}
""",
    "radio/RadioResource.java": """@Path("radios")
public class RadioResource {
    @Path("tune")
    @POST
    public void turnDial() {}
}
""",
}


@pytest.fixture
def root(indexed):
    return indexed(APPLICATIONS).root


def steps(found):
    return " ".join(f"{step.via}>{step.name}" for step in found.flow).removeprefix("start>")


@pytest.mark.parametrize(
    ("query", "start", "end"),
    [
        ("From login to checkPassword", "login", "checkPassword"),
        ("parse -> check -> emit", "parse", "emit"),
        ("trace parse to emit", "parse", "emit"),
        ("parse→emit", "parse", "emit"),
        ("How does a request get from the router to the database?", "the router", "the database"),
        ("What is the path from a click to an email going out?", "a click", "an email going out"),
        ("trace a request to update an item to the push relay", "a request to update an item", "the push relay"),
        ("Follow a job reporting to its address through to the alert", "a job reporting to its address", "the alert"),
        ("What happens between paying and the receipt being sent?", "paying", "the receipt being sent"),
        ("How does an uploaded file end up as rows?", "an uploaded file", "rows"),
        ("Trace what happens when a user logs in", "a user logs in", ""),
    ],
)
def test_the_ends_of_a_question(query, start, end):
    assert read_question(query)[:2] == (start, end)


@pytest.mark.parametrize(
    "query",
    [
        "Convert from JSON to YAML",
        "migrate from v1 to v2",
        "the upgrade path from v1 to v2",
        "How do I get from a string to a date?",
        "from JSON to YAML",
        "Memory -> Strings",
        "difference between a note and a bill",
        "follow redirects",
        "follow redirects to https",
        "trace ids in the log",
        "$this->notes",
    ],
)
def test_other_queries_are_no_flow(root, query):
    found = find(query, root)
    assert not found.flow
    assert not any("way" in note for note in found.notes)


def test_plain_words_lead_from_a_button_across_a_request_and_an_interface(root):
    found = find("Trace the flow from pressing Save in the editor to the row being inserted in SQLite", root)
    assert steps(found).endswith(
        "call>createNote request>POST /api/notes callback>Service.addNote call>Driver.PutNote "
        "implementation>SQLite.PutNote"
    )
    files = ["web/Editor.tsx", "web/api.ts", "server/routes.go", "server/service.go", "store/driver.go"]
    assert paths(found, "must") == [f"notes/{file}" for file in [*files, "store/sqlite.go"]]
    assert 100 <= len(found.overview.split()) <= 400
    assert "At line 4, createNote() sends a request that POST /api/notes" in found.overview
    assert "also implemented in notes/store/memory.go" in found.overview


@pytest.mark.parametrize(
    ("query", "way"),
    [
        ("renameNote -> setTitle", "renameNote request>PUT /api/notes/{id}/title callback>Service.setTitle"),
        ("setTitle -> TouchTitle", "Service.setTitle guess>Service.work call>reindexTitle guess>TouchTitle"),
        ("archiveTheNote -> ArchiveNote", "archiveTheNote guess>Service.ArchiveNote"),
        ("POST /api/notes -> addNote", "POST /api/notes callback>Service.addNote"),
        ("ballot.html -> tally", "ballot.html request>/votes/ callback>cast_vote callback>tally"),
        ("cast_vote -> thanks.html", "cast_vote template>thanks.html"),
        ("check_voter -> tally", "check_voter return>cast_vote callback>tally"),
        ("bill.html -> add_bill", "bill.html request>add_bill"),
        ("petForm.html -> onAdmitted", "petForm.html guess>PetController.admit guess>Mailer.onAdmitted"),
        ("speak -> keepLine", 'speak event>on("say") call>keepLine'),
        (
            "openTicket -> create",
            "openTicket request>/tickets callback>TicketsController guess>TicketsController.create",
        ),
        ("closeTicket -> finish", "closeTicket request>POST /tickets/:id/close callback>ClosingsController.finish"),
        (
            "shipParcel -> dispatchParcel",
            "shipParcel request>POST /parcels/{parcel}/ship callback>ParcelController.dispatchParcel",
        ),
        ("Barn -> fillPail", "Barn guess>cows.milk call>fillPail"),
        (
            "new.html.erb -> page_staff",
            "new.html.erb guess>/tickets callback>TicketsController guess>TicketsController.create use>Ticket "
            "callback>Ticket.page_staff",
        ),
        ("bake -> ring_bell", "Oven.bake guess>ring_bell"),
        ("bookRoom -> RoomsController", "bookRoom request>RoomsController.Reserve"),
        ("lendBook -> check_out", "lendBook request>POST /books/lend callback>check_out"),
        ("feedCat -> fillBowl", "feedCat request>CatsController.fillBowl"),
        ("plantTree -> digHole", "plantTree request>POST call>digHole"),
        ("sailBoat -> cast_off", "sailBoat request>POST /sail callback>BoatController.cast_off"),
        ("brewTea -> boilWater", "brewTea guess>POST / call>boilWater"),
        ("paintWall -> mixColour", "paintWall request>POST /paint call>mixColour"),
        ("tuneRadio -> turnDial", "tuneRadio request>RadioResource.turnDial"),
    ],
)
def test_hops_in_many_frameworks(root, query, way):
    found = find(f"trace {query}", root)
    assert steps(found) == way
    assert ("(a guess" in found.overview) == ("guess>" in way)
    for step, following in zip(found.flow, found.flow[1:], strict=False):
        if following.via in ("call", "callback"):
            line = APPLICATIONS[step.path].split("\n")[step.line - 1]
            assert re.split(r"\W", following.name)[-1].lower().removesuffix("controller") in line.lower()


@pytest.mark.parametrize(
    "query",
    [
        "speak to forgetLines",  # another event
        "createNote to listNotes",  # another method
        "payElsewhere to TicketsController",  # another server
        "keepLine to speak",  # the wrong way round
    ],
)
def test_no_way_is_made_up(root, query):
    found = find(f"Trace the flow from {query}", root)
    assert not found.flow
    assert any(note.startswith("No way was found from") for note in found.notes)
    assert found.files


def test_an_end_that_is_not_there_is_named(root):
    found = find("Trace the flow from createNote to zzqx_wvvk", root)
    assert not found.flow
    assert 'No way was traced: no code was found for "zzqx_wvvk".' in found.notes


def test_words_that_no_code_has_are_no_end(root):
    found = find("Trace the flow from saving a note to the mortgage being foreclosed", root)
    assert not found.flow
    assert 'No way was traced: no code was found for "the mortgage being foreclosed".' in found.notes


def test_an_end_with_few_of_its_words_is_doubted(root):
    found = find("Trace the flow from createNote to a foreclosed mortgage in SQLite", root)
    assert found.flow[-1].path == "notes/store/sqlite.go"
    assert found.notes[-1].startswith("No way fits the words for both ends well")


def test_a_flow_does_not_pass_through_excluded_code(root):
    found = find("from createNote to SQLite.PutNote", root, exclude="service.go")
    assert not found.flow
    assert "notes/server/service.go" not in paths(found)


def test_a_generated_client_is_a_step(repo):
    repo.write(
        {
            "web/page.ts": "import { addSong } from './sdk'\r\n\r\nexport function upload() {\r\n  addSong()\r\n}\r\n",
            "web/sdk.ts": "// @generated\nexport function addSong() {\n  return client.post('/songs')\n}\n",
            "app.py": '\ufeff@app.post("/songs")\r\ndef keep_song():\r\n    pass\r\n',
        }
    ).commit()
    assert steps(find("from upload to keep_song", repo.root)) == "upload call>addSong request>keep_song"


def test_any_wording_of_any_two_names_is_answered(root):
    chance = random.Random(7)
    words = sorted({word for text in APPLICATIONS.values() for word in text.split()})
    for _ in range(20):
        start, end = (" ".join(chance.sample(words, chance.randint(1, 3))) for _ in range(2))
        found = find(chance.choice(["trace {} to {}", "{} -> {}", "from {} to {}"]).format(start, end), root)
        assert all(step.line <= APPLICATIONS[step.path].count("\n") for step in found.flow)
        assert {step.path for step in found.flow} <= set(paths(found))


def test_every_spelling_of_a_placeholder_gives_the_same_address():
    chance = random.Random(5)
    holes = ["{id}", ":id", "<int:id>", "${a.id}", "#{id}", "%d", "[id]", "{{ id }}", r"(?P<id>\d+)", "$id"]
    for _ in range(300):
        shape = ["shop", *(chance.choice(["orders", "v2", "line-items", ANY]) for _ in range(chance.randrange(5)))]
        one, other = (
            chance.choice(["", "/", "${base}/", "http://localhost:80/"])
            + "/".join(chance.choice(holes) if piece == ANY else piece for piece in shape)
            + chance.choice(["", "/", "?page=2"])
            for _ in range(2)
        )
        assert segments(one) == segments(other) == tuple(shape)
        assert agreement(segments(one), segments(other)) > 0
        assert agreement(segments(one), ("other", *shape[1:])) == 0


MEMO_SERVER = "".join(
    f'@app.{method}("/api/memos")\ndef {method}_memos():\n    {method}_rows()\n\n\ndef {method}_rows():\n    pass\n\n\n'
    for method in ("get", "post", "delete")
)
# Each with the handlers that it reaches. Several are guesses.
MEMO_CALLS = [
    ("fetch('/api/memos', { method: 'POST' })", "post"),
    ("fetch('/api/memos')", "get"),
    ("fetch(`${base}/api/memos`, { headers: { a, b } })", "get"),
    ("fetch(at('/api/memos'), {\n a,\n b,\n c,\n d,\n method: 'DELETE' })", "delete"),
    ("const url = '/api/memos'\n  fetch(url, { method: 'POST' })", "post"),
    ("$.ajax({\n type: 'post',\n url: '/api/memos' })", "post"),
    ("fetch('/api/memos', options)", "get post delete"),
    ("fetch('/api/memos', { ...options })", "get post delete"),
    ("fetch('/api/memos', { method })", "get post delete"),
    ("request('/api/memos')", "get post delete"),
    ('return <a href="/api/memos">All</a>', "get"),
    ('return <a href="/api/memos" data-method="delete">Wipe</a>', "delete"),
    ('return (<p><form method="post"></form><a href="/api/memos">All</a></p>)', "get"),
    ("all([{ url: '/api/memos' }, { url: '/other', method: 'POST' }])", "get post delete"),
    ('return <form action="/api/memos"></form>', "get"),
    ('return <button hx-delete="/api/memos">Wipe</button>', "delete"),
    ('return <form method="post"\n action="/api/memos"></form>', "post"),
    ('return <form method="post" action="/api/memos"><input name="_method" value="DELETE" /></form>', "delete"),
]


@pytest.fixture
def memos(repo):
    script = "".join(f"function send{number}() {{\n  {code}\n}}\n" for number, (code, _) in enumerate(MEMO_CALLS))
    return repo.write({"ui.jsx": script, "app.py": MEMO_SERVER + "class Memo:\n    pass\n"}).commit().root


def test_a_request_reaches_the_handler_of_its_method_and_any_other_is_a_guess(memos):
    for number, (code, reached) in enumerate(MEMO_CALLS):
        flows = {name: find(f"from send{number} to {name}_rows", memos).flow for name in ("get", "post", "delete")}
        links = {name: flow[1].via for name, flow in flows.items() if flow}
        assert links == dict.fromkeys(reached.split(), "guess" if " " in reached else "request"), code


@pytest.mark.parametrize("query", ["from send0 to delete_rows", "send0 -> delete_rows", "from Memo to get_rows"])
def test_two_definitions_with_no_way_between_them_are_a_weak_match(memos, query):
    found = find(query, memos)
    assert (found.match, found.flow) == ("weak", ())
    assert [note[:16] for note in found.notes] == ["No way was found"]


def test_the_reverse_way_is_told(memos):
    assert "leads through send0() -> post_memos() -> post_rows()." in find("from post_rows to send0", memos).notes[-1]
