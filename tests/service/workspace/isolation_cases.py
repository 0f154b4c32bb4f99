"""Every screen, as outsiders, students, limited staff, and people whose sign-in has ended."""

from datetime import timedelta
from io import BytesIO

from sqlalchemy import update

from tests.service.isolation.world import (
    ASSIGNMENT,
    CLASSMATE,
    COURSE,
    NEIGHBOURING_COURSE,
    PREFIX,
    STUDENT,
    keyed,
    public,
)
from tests.service.lti.fake_platform import Platform
from tests.service.lti.isolation_cases import launched
from tests.service.tenants import class_csv
from tests.service.workspace.reader import Reader
from worker.store.columns import now
from worker.store.lti import Visit
from worker.store.sign_in import SignIn, invite, revoke_invitation
from worker.store.vault import digest

PAGES = "/courses/<opaque:key>"
ONE = f"{PAGES}/assignments/<opaque:assignment_id>"
REPORT, UPLOAD = f"{ONE}/reports/<opaque:analysis_id>", f"{PAGES}/uploads/<opaque:upload_id>"


def invited(world, tenant, course):
    reader = Reader(world.app).accept(tenant.name, course)
    reader.key = reader.home.rpartition("/")[2]
    return reader


def with_token(reader):
    reader.token = reader.open().form("Read the file")[1]["form_token"]
    return reader


def lapsed(world):
    """Two who were signed in to the whole tenant: one was revoked, and the other's session ran out."""
    revoked, expired = (invited(world, world.owner, None) for _ in range(2))
    for reader in (revoked, expired):
        reader.token = reader.form("Sign out")[1]["form_token"]
    with world.store.writing() as session:
        revoke_invitation(session, world.owner.name, revoked.invitation.id)
        session.execute(
            update(SignIn).filter_by(invitation_id=expired.invitation.id).values(expires_at=now())
        )
    return revoked, expired


def limited_to(world, platform, learners):
    visit = with_token(launched(world, platform))
    cookie = visit.client.get_cookie(f"__Host-peerlens-{visit.key}").value
    with world.store.writing() as session:
        session.execute(update(Visit).filter_by(digest=digest(cookie)).values(learners=learners))
    return visit


def screen(*, students=False, limited=None, query=None, data=dict):
    """`limited` is the status for staff who may see STUDENT alone, where they are not simply refused."""

    def case(world):
        with Platform() as platform:
            platform.enrol("student", lis_person_sourcedid=STUDENT)
            platform.enrol("classmate", lis_person_sourcedid=CLASSMATE)
            platform.enrol("unmatched")
            platform.install(world.owner)
            with world.protecting():
                teacher, student = with_token(launched(world, platform)), launched(world, platform, "student")
                upload_id = teacher.upload(class_csv(PREFIX)).url.rpartition("/")[2]
                assignment_id = teacher.go(ASSIGNMENT).url.rpartition("/")[2]
                release = teacher.go(ASSIGNMENT, "Students' pages").form("Release pages")
                teacher.send(release)
            world.ids |= {"key": teacher.key, "assignment_id": assignment_id, "upload_id": upload_id}

            def as_sent_by(reader, **fields):
                form = {"form_token": getattr(reader, "token", ""), "previewed": release[1]["previewed"]}
                body = {"data": form | data() | fields} if world.method == "POST" else {}
                return {"client": reader.client, "query_string": query, **body}

            colleague = with_token(invited(world, world.owner, COURSE))
            world.refuse([401], headers=world.owner.headers)
            for reader in lapsed(world):
                world.refuse([401], path=world.path(key=colleague.key), **as_sent_by(reader))
            neighbour = with_token(launched(world, platform, course=NEIGHBOURING_COURSE))
            cookie = neighbour.client.get_cookie(f"__Host-peerlens-{neighbour.key}").value
            neighbour.client.set_cookie(f"__Host-peerlens-{teacher.key}", cookie)
            places = ((world.owner, NEIGHBOURING_COURSE), (world.twin, COURSE))
            for outsider in (neighbour, *(with_token(invited(world, *place)) for place in places)):
                for key in (teacher.key, colleague.key):
                    world.refuse([401], path=world.path(key=key), **as_sent_by(outsider))
                world.attempt(world.path(key=outsider.key), **as_sent_by(outsider))
            if students:
                world.attempt(**as_sent_by(launched(world, platform, "unmatched")))
                own = world.request(**as_sent_by(student))
                assert own.status_code == 200
                assert not [secret for secret in (CLASSMATE, world.ids["analysis_id"]) if secret in own.text]
                return
            world.refuse([403], **as_sent_by(student))
            assistant = limited_to(world, platform, ["student"])
            if limited:
                reply = world.request(**as_sent_by(assistant))
                assert (reply.status_code, CLASSMATE in reply.text) == (limited, False)
            else:
                world.refuse([403], **as_sent_by(assistant))
            for token in ("", neighbour.token) if world.method == "POST" else ():
                world.refuse([403], **as_sent_by(teacher, form_token=token))
            assert world.request(**as_sent_by(teacher)).status_code in (200, 303)

    return case


def front(world):
    public()(world)
    for reader in (
        *lapsed(world),
        invited(world, world.owner, NEIGHBOURING_COURSE),
        invited(world, world.stranger, None),
    ):
        assert COURSE not in world.attempt(client=reader.client).text
    assert COURSE in invited(world, world.owner, None).text


def invitation(world):
    with world.store.writing() as session:
        revoked, revoked_token = invite(session, world.owner.name)
        revoke_invitation(session, world.owner.name, revoked.id)
        _, expired = invite(session, world.owner.name, lifetime=timedelta(0))
        _, token = invite(session, world.owner.name)
    for wrong in (revoked_token, expired, world.owner.api_key, world.ids["token"]):
        world.refuse([404], path=world.path(token=wrong))
    assert world.request(world.path(token=token)).status_code == 303


def new_course(world):
    def as_sent_by(reader, **fields):
        token = reader.open("/").form("Sign out")[1]["form_token"]
        return {
            "client": reader.client,
            "data": {"form_token": token, "tenant": world.owner.name, "name": "New"} | fields,
        }

    for reader in (invited(world, world.owner, COURSE), invited(world, world.twin, None)):
        world.refuse([401], **as_sent_by(reader))
    head = invited(world, world.owner, None)
    world.refuse([403], **as_sent_by(head, form_token=""))
    assert world.request(**as_sent_by(head)).status_code == 303


def sign_out(world):
    with world.protecting():
        teacher = invited(world, world.owner, COURSE)
    world.refuse([303])
    world.refuse([403], client=teacher.client)
    other = with_token(invited(world, world.owner, COURSE))
    world.attempt(client=other.client, data={"form_token": other.token})
    other.open(expect=401)
    teacher.open()


def posted(**fields):
    return screen(data=lambda: fields)


CASES = {
    "GET /": front,
    "GET /invitations/<opaque:token>": invitation,
    "POST /courses": new_course,
    "POST /sign-out": sign_out,
    "GET /v1/analyses/<opaque:analysis_id>/links": keyed(),
    f"GET {PAGES}": screen(students=True),
    f"GET {PAGES}/results/<opaque:assignment_id>": screen(students=True),
    f"GET {PAGES}/progress": screen(limited=200),
    f"GET {PAGES}/term": screen(),
    f"POST {PAGES}/uploads": screen(data=lambda: {"file": (BytesIO(class_csv("sender")), "export.csv")}),
    f"GET {UPLOAD}": screen(),
    f"POST {UPLOAD}": posted(action="discard"),
    f"GET {ONE}": screen(),
    f"GET {ONE}/progress": screen(limited=200),
    f"POST {ONE}/marks": posted(author=CLASSMATE, mark="50%", scale="14"),
    f"POST {ONE}/scale": posted(scale="14", out_of="20"),
    f"POST {ONE}/exclusions": posted(reviewer=CLASSMATE),
    f"POST {ONE}/answers": posted(**{"typed:instructor_scale": "20"}),
    f"GET {ONE}/grades": screen(limited=200),
    f"POST {ONE}/grades": posted(work="100", out_of="20"),
    f"POST {ONE}/grades/file": posted(layout="canvas"),
    f"POST {ONE}/grades/transfer": screen(limited=303),
    f"GET {ONE}/students": screen(),
    **{
        f"POST {ONE}/students/{name}": screen()
        for name in ("release", "withdrawal", "links", "update", "files")
    },
    f"POST {ONE}/students/revocation": posted(link="all"),
    f"GET {ONE}/history": screen(),
    f"POST {ONE}/name": posted(title="Renamed"),
    f"POST {ONE}/deletion": screen(),
    f"GET {REPORT}": screen(),
    f"GET {REPORT}/student": screen(limited=404, query={"id": CLASSMATE}),
    f"POST {REPORT}/acceptance": screen(),
    f"POST {REPORT}/dismissal": screen(),
}
